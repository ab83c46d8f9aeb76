"""The stand-in's services behind a lean server, so that a run measures the client.

The tests' server spends a thread on each connection, and checks and renders every call. This one is a single event
loop that checks no signature and remembers each read's reply until something is written.
"""

import asyncio
import re
import selectors
import socket
import threading
import time
from collections import Counter

from standin import ACCOUNT, REGION, AwsError, StandIn
from standin.query import structures, values
from standin.services.autoscaling import AutoScaling
from standin.wire import Call

CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


class AutoScalingForTerraform(AutoScaling):
    def on_describe_tags(self, call):
        """Only as Terraform asks: by group and key."""
        wanted = {each["Name"]: values(each, "Values.member") for each in structures(call.params, "Filters.member")}
        asgs = [self.region(call).asgs[name] for name in wanted["auto-scaling-group"]]
        return self.reply(call, {"Tags": [
            {"ResourceId": asg.name, "ResourceType": "auto-scaling-group", "Key": key, "Value": tag.value,
             "PropagateAtLaunch": tag.propagate_at_launch}
            for asg in asgs for key, tag in asg.entries.items() if key in wanted["key"]]})


def parse_call(head, body):
    start, *lines = head.decode().split("\r\n")
    method, target, _ = start.split(" ")
    path, _, query = target.partition("?")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return Call(method, path, query, headers, body, connection=0, account=ACCOUNT, region=REGION)


class Connection(asyncio.Protocol):
    """No client here sends a request before it has the last one's reply."""

    def __init__(self, front):
        self._front = front
        self._received = b""

    def connection_made(self, transport):
        self._transport = transport
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def data_received(self, data):
        self._received += data
        head, complete, body = self._received.partition(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        if not complete or (length and len(body) < int(length[1])):
            return
        self._received = b""
        loop = asyncio.get_running_loop()
        due = loop.time() + self._front.latency
        loop.call_at(due, self._send, self._front.answer(head, body))

    def _send(self, reply):
        if not self._transport.is_closing():
            self._transport.write(reply)


class Front:
    """A kind of StandInProcess."""

    def __init__(self, latency, certificate=None):
        self.latency = latency
        self.aws = StandIn(certificate=certificate)  # never started: only its state and services are used
        self._services = {b"GET": self.aws.services["eks"], b"POST": AutoScalingForTerraform(self.aws)}
        self._replies = {method: {} for method in self._services}
        self._calls = Counter()
        self._certificate = certificate
        self._listener = socket.create_server(("127.0.0.1", 0))

    def __enter__(self):
        # epoll would round each delay up to a millisecond.
        loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        loop.run_until_complete(loop.create_server(lambda: Connection(self), sock=self._listener, backlog=256,
                                                   ssl=self._certificate and self._certificate.server_context()))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        """The loop ends with the process."""

    def environment(self):
        url = f"{'https' if self._certificate else 'http'}://127.0.0.1:{self._listener.getsockname()[1]}"
        return {**self.aws.environment(), "AWS_ENDPOINT_URL": url, "AWS_DEFAULT_REGION": REGION}

    def usage(self):
        """The calls so far, by action, and this process's CPU time."""
        with self.aws.lock:
            return self._calls.copy(), time.process_time()

    def forget_replies(self):
        for replies in self._replies.values():
            replies.clear()

    def answer(self, head, body):
        method, target, _ = head.split(b" ", 2)
        with self.aws.lock:
            action, reply = self._replies[method].get((target, body)) or self._execute(method, target, head, body)
            self._calls[action] += 1
        return reply

    def _execute(self, method, target, head, body):
        service, replies = self._services[method], self._replies[method]
        call = parse_call(head, body)
        service.parse(call)
        try:
            reply = service.answer(call)
        except AwsError as error:
            reply = service.error_reply(call, error)
        replies[target, body] = result = call.action, reply.encode()
        if call.action in service.writes:
            replies.clear()
        return result
