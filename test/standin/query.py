"""The Query protocol: a form goes in and XML comes out."""

import itertools
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from .service import Service
from .wire import ProtocolViolation, Reply

# A bare carriage return would reach the client as a line feed.
_ENTITIES = {'"': "&quot;", "'": "&apos;", "\r": "&#13;"}


def to_xml(content, item="member"):
    """A dict becomes elements, less those that are None; a list becomes <member> elements; bytes are ready XML."""
    if isinstance(content, bytes):
        return content
    if isinstance(content, dict):
        return b"".join(_element(name, value, item) for name, value in content.items() if value is not None)
    if isinstance(content, list):
        return b"".join(_element(item, value, item) for value in content)
    if isinstance(content, bool):
        return b"true" if content else b"false"
    return escape(str(content), _ENTITIES).encode()


def _element(name, content, item):
    name, inner = name.encode(), to_xml(content, item)
    return b"<%s>%s</%s>\n" % (name, inner, name) if inner else b"<%s/>\n" % name


def values(params, prefix):
    """The values of prefix.1, prefix.2 and so on."""
    names = (f"{prefix}.{number}" for number in itertools.count(1))
    return [params[name] for name in itertools.takewhile(params.__contains__, names)]


def structures(params, prefix):
    """A dict for each of prefix.1.*, prefix.2.* and so on."""
    found = {}
    for name, value in params.items():
        if name.startswith(prefix + "."):
            number, _, member = name[len(prefix) + 1:].partition(".")
            found.setdefault(int(number), {})[member] = value
    if sorted(found) != list(range(1, len(found) + 1)):
        raise ProtocolViolation("MalformedInput", f"{prefix} must count from 1 with no gap")
    return [found[number] for number in sorted(found)]


class QueryService(Service):
    version = None
    namespace = None

    def parse(self, call):
        call.params = dict(parse_qsl(call.body.decode(), keep_blank_values=True, errors="strict"))
        call.action = call.params.get("Action")

    def answer(self, call):
        is_form = call.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        if call.method != "POST" or not is_form or call.params.get("Version") != self.version:
            raise ProtocolViolation("InvalidAction", f"Expected a form, sent by POST, with Version={self.version}")
        return super().answer(call)

    def reply(self, call, result=None):
        content = {f"{call.action}Result": result, "ResponseMetadata": {"RequestId": call.request_id}}
        return self._document(call, f"{call.action}Response", content, 200)

    def error_reply(self, call, error):
        details = {"Type": "Sender" if error.status < 500 else "Receiver", "Code": error.code, "Message": error.message}
        return self._document(call, "ErrorResponse", {"Error": details, "RequestId": call.request_id}, error.status)

    def _document(self, call, root, content, status):
        body = f'<{root} xmlns="{self.namespace}">\n'.encode() + to_xml(content) + f"</{root}>\n".encode()
        return Reply(body, status, headers={"x-amzn-RequestId": call.request_id})
