"""AWS's one bucket of Auto Scaling calls, and a neighbour that draws on it as cluster-autoscaler does."""

import http.client
import random
import re
import threading
import time
from urllib.parse import urlencode, urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from standin import REGION, faults

SDK_ATTEMPTS = 3
NEXT_TOKEN = re.compile(rb"<NextToken>(.*?)</NextToken>")


class Bucket:
    """Throttles the Auto Scaling calls of one region."""

    def __init__(self, aws, size, refill, region=REGION):
        self._size, self._refill, self._region = size, refill, region
        self._tokens, self._filled_at = size, time.monotonic()
        aws.inject(faults.error("Throttling", "Rate exceeded"), when=self._refuses)

    def drain(self):
        self._tokens, self._filled_at = 0, time.monotonic()

    def _refuses(self, call):
        if (call.service, call.region) != ("autoscaling", self._region):
            return False
        now = time.monotonic()
        self._tokens = min(self._size, self._tokens + (now - self._filled_at) * self._refill)
        self._filled_at = now
        if self._tokens < 1:
            return True
        self._tokens -= 1
        return False


class Neighbour:
    """Lists every Auto Scaling group once a period, while it is entered. A poll fails if any of its pages does.

    It retries as the SDKs' standard mode does. botocore itself would spend most of a second parsing each poll.
    """

    def __init__(self, aws, period, region=REGION):
        self.identity = aws.add_identity()
        self.polls = []  # when each began, and whether it succeeded
        self._url, self._period = aws.url, period
        self._signer = SigV4Auth(Credentials(self.identity.access_key, self.identity.secret_key), "autoscaling", region)
        self._connection = http.client.HTTPConnection(urlsplit(aws.url).netloc)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()
        self._connection.close()

    def _run(self):
        delay = random.uniform(0, self._period)
        while not self._stopped.wait(delay):
            self.polls.append((time.monotonic(), self._poll()))
            delay = self._period

    def _poll(self):
        form = {"Action": "DescribeAutoScalingGroups", "Version": "2011-01-01", "MaxRecords": 100}
        while page := self._call(form):
            if not (token := NEXT_TOKEN.search(page)):
                return True
            form["NextToken"] = token[1].decode()
        return False

    def _call(self, form):
        for attempt in range(SDK_ATTEMPTS):
            if attempt:
                time.sleep(random.uniform(0, 2 ** (attempt - 1)))
            request = AWSRequest("POST", self._url + "/", {"Content-Type": "application/x-www-form-urlencoded"},
                                 urlencode(form))
            self._signer.add_auth(request)
            self._connection.request("POST", "/", request.data, dict(request.headers))
            reply = self._connection.getresponse()
            body = reply.read()
            if reply.status == 200:
                return body
        return None
