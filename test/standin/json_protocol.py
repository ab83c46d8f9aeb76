"""The JSON protocols: every call is a POST to /, and X-Amz-Target names its action."""

import json

from .service import Service
from .wire import ProtocolViolation, Reply


class JsonService(Service):
    target = None  # what precedes the action in X-Amz-Target
    content_type = "application/x-amz-json-1.1"
    bad_key_code = "UnrecognizedClientException"
    bad_signature_code = "InvalidSignatureException"
    expired_token_code = "ExpiredTokenException"

    def parse(self, call):
        target, _, action = call.headers.get("x-amz-target", "").partition(".")
        call.action = action if target == self.target else None
        call.params = json.loads(call.body)

    def answer(self, call):
        if (call.method, call.headers.get("content-type")) != ("POST", self.content_type):
            raise ProtocolViolation("UnknownOperationException", f"Expected {self.content_type}, sent by POST")
        return super().answer(call)

    def reply(self, call, document=None, status=200):
        """With no document the body is empty, as it is for an action that gives nothing."""
        body = b"" if document is None else json.dumps(document, ensure_ascii=False).encode()
        return Reply(body, status, self.content_type, {"x-amzn-RequestId": call.request_id})

    def error_reply(self, call, error):
        return self.reply(call, {"__type": error.code, "message": error.message}, error.status)
