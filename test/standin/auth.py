"""Who is calling. Signatures are checked by botocore's signer, which shares no code with ekstagd's."""

import calendar
import re
import secrets
import time
from collections import namedtuple
from dataclasses import dataclass, field
from datetime import datetime, timezone
from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from .wire import AwsError, ProtocolViolation

MAX_CLOCK_SKEW = 15 * 60
AUTHORIZATION = re.compile(r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8})/([^/]+)/([^/]+)/aws4_request, ?"
                           r"SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})")

Scope = namedtuple("Scope", "access_key date region service signed_headers signature")


@dataclass
class Identity:
    account: str
    token: str = None
    expires: float = None  # seconds since the epoch
    arn: str = None
    access_key: str = field(default_factory=lambda: "AKIA" + secrets.token_hex(8).upper())
    secret_key: str = field(default_factory=lambda: "secret/" + secrets.token_hex(16) + "+")

    def environment(self):
        variables = {"AWS_ACCESS_KEY_ID": self.access_key, "AWS_SECRET_ACCESS_KEY": self.secret_key}
        if self.token:
            variables["AWS_SESSION_TOKEN"] = self.token
        return variables


def iso_time(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_scope(call):
    """The parts of the Authorization header, or None if the call is not signed."""
    match = AUTHORIZATION.fullmatch(call.headers.get("authorization", ""))
    return Scope(*match.groups()) if match else None


def check_signature(call, scope, error_code, now):
    def refuse(message):
        raise ProtocolViolation(error_code, message, 403)

    signed = scope.signed_headers.split(";")
    required = {"host", "x-amz-date"} | ({"content-type", "x-amz-security-token"} & call.headers.keys())
    if not required <= set(signed) <= call.headers.keys():
        refuse(f"SignedHeaders must cover {sorted(required)}, and only headers that were sent.")
    timestamp = call.headers["x-amz-date"]
    if timestamp[:8] != scope.date:
        refuse(f"The date of the scope is not that of {timestamp}")
    if abs(now - calendar.timegm(time.strptime(timestamp, "%Y%m%dT%H%M%SZ"))) > MAX_CLOCK_SKEW:
        raise AwsError(error_code, f"Signature expired: {timestamp}", 403)

    # The query is decoded first, as AWS does, so that a token whose "+" was sent bare fails here.
    request = AWSRequest(call.method, f"http://{call.headers['host']}{call.path}", data=call.body,
                         headers={name: call.headers[name] for name in signed},
                         params=parse_qsl(call.query, keep_blank_values=True))
    request.context["timestamp"] = timestamp
    signer = SigV4Auth(Credentials(scope.access_key, call.identity.secret_key), scope.service, scope.region)
    canonical = signer.canonical_request(request)
    if signer.signature(signer.string_to_sign(request, canonical), request) != scope.signature:
        refuse("The request signature we calculated does not match the signature you provided.")
