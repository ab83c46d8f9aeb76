"""Requests, replies and errors, as the services see them."""

import uuid
from dataclasses import dataclass, field
from email.utils import formatdate
from http.client import responses
from time import monotonic


class AwsError(Exception):
    """Raised by a service to answer with an error in its own dialect."""

    def __init__(self, code, message, status=400):
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status


class ProtocolViolation(AwsError):
    """An error that a correct client never provokes. It is also noted in StandIn.violations."""


@dataclass
class Call:
    """One request. Routing and answering fill in the later fields, and StandIn.calls keeps it as the record."""

    method: str
    path: str
    query: str
    headers: dict = field(repr=False)  # names in lower case
    body: bytes = field(repr=False)
    connection: int
    proxied: bool = False  # the client took the stand-in for its HTTP proxy
    time: float = field(default_factory=monotonic)
    request_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    service: str = None
    action: str = None
    params: dict = field(default_factory=dict)
    is_write: bool = False
    identity: object = field(default=None, repr=False)
    account: str = None
    region: str = None
    outcome: str = None  # "ok", an error code or a fault's name; None until the answer is decided
    answered: float = None  # when the outcome was decided


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    content_type: str = "text/xml"
    headers: dict = field(default_factory=dict)

    def encode(self):
        headers = {"Date": formatdate(usegmt=True), "Content-Type": self.content_type,
                   "Content-Length": len(self.body), **self.headers}
        lines = [f"HTTP/1.1 {self.status} {responses.get(self.status, 'Unknown')}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join(lines).encode() + b"\r\n\r\n" + self.body
