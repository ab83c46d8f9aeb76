"""Ways for a call to go wrong. Pass one to StandIn.inject().

A fault is a function of an app.Exchange that decides what is sent in place of the normal reply.
"""

import time
from dataclasses import dataclass, replace

from .wire import AwsError, Reply

_STATUS_OF_CODE = {
    "AccessDenied": 403, "AccessDeniedException": 403, "ExpiredToken": 403, "ExpiredTokenException": 403,
    "InvalidClientTokenId": 403, "SignatureDoesNotMatch": 403, "UnauthorizedOperation": 403,
    "ResourceNotFoundException": 404, "ThrottlingException": 429, "TooManyRequestsException": 429,
    "InternalFailure": 500, "ResourceContention": 500, "ServerException": 500,
    "RequestLimitExceeded": 503, "ServiceUnavailable": 503, "ServiceUnavailableException": 503,
}


@dataclass(eq=False)
class Rule:
    fault: object
    action: str
    when: object
    nth: int
    times: int
    matched: int = 0
    hits: int = 0
    active: bool = True

    def clear(self):
        self.active = False

    def fires(self, call):
        if not self.active or self.action not in (None, call.action) or (self.when and not self.when(call)):
            return False
        self.matched += 1
        if self.matched < self.nth or self.hits == self.times:
            return False
        self.hits += 1
        return True


def error(code, message="Injected by the test", status=None):
    """An AWS error in the service's dialect, with the HTTP status that the code usually has."""
    failure = AwsError(code, message, status or _STATUS_OF_CODE.get(code, 400))
    return lambda exchange: exchange.send(exchange.fail(failure))


def wrong_body(body, status=200, content_type="text/html", headers=None):
    """This very reply, as a proxy might give. The call is not carried out."""
    def fault(exchange):
        exchange.conclude("wrong_body")
        exchange.send(Reply(body.encode() if isinstance(body, str) else body, status, content_type, headers or {}))
    return fault


def server_error(status=503):
    """A 5xx that carries no AWS error code."""
    return wrong_body("<html><body><h1>Service Unavailable</h1></body></html>", status)


def edited_body(edit):
    """The true reply with its body passed through edit(bytes), and framed correctly."""
    def fault(exchange):
        reply = exchange.execute()
        exchange.conclude("edited_body")
        exchange.send(replace(reply, body=edit(reply.body)))
    return fault


def reset():
    def fault(exchange):
        exchange.conclude("reset")
        exchange.connection.reset()
    return fault


def hang():
    """No reply, for as long as the client waits."""
    def fault(exchange):
        exchange.conclude("hang")
        exchange.connection.wait_until_closed()
    return fault


def cut_off():
    """The connection closes halfway through the body."""
    def fault(exchange):
        reply = exchange.execute()
        exchange.conclude("cut_off")
        exchange.connection.send(reply.encode()[:-(len(reply.body) // 2)])
        exchange.connection.close()
    return fault


def trickle(chunk=1, pause=0.001):
    """The true reply, `chunk` bytes at a time."""
    def fault(exchange):
        data = exchange.execute().encode()
        for start in range(0, len(data), chunk):
            exchange.connection.send(data[start:start + chunk])
            time.sleep(pause)
    return fault


def lost_reply():
    """The call is carried out, but the connection is reset before the reply."""
    def fault(exchange):
        exchange.execute()
        exchange.conclude("lost_reply")
        exchange.connection.reset()
    return fault


def partial_write(count, code="InternalFailure"):
    """Only the first `count` tags of a write are applied, and then it fails."""
    def is_dropped(name):
        return name.startswith(("Tags.", "Tag.")) and int(name.split(".")[-2]) > count

    def fault(exchange):
        params = {name: value for name, value in exchange.call.params.items() if not is_dropped(name)}
        if count:
            exchange.execute(replace(exchange.call, params=params))
        error(code)(exchange)
    return fault


def before(callback):
    """Run callback(call), then answer as usual: for staging a race."""
    def fault(exchange):
        callback(exchange.call)
        exchange.send(exchange.execute())
    return fault
