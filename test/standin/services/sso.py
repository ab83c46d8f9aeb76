"""IAM Identity Center: the portal that gives a role's credentials, and the service that refreshes a login."""

import json
import secrets
from urllib.parse import parse_qsl

from ..auth import iso_time
from ..service import Service, register
from ..wire import AwsError, ProtocolViolation, Reply

ROLE_NAME = "Operator"
START_URL = "https://corp.example/start"


class RestService(Service):
    path = None

    def accepts_unsigned(self, call):
        return call.path == self.path

    def reply(self, document, status=200, headers=None):
        return Reply(json.dumps(document).encode(), status, "application/json", headers or {})

    def error_reply(self, call, error):
        return self.reply({"message": error.message}, error.status, {"x-amzn-ErrorType": error.code})


@register
class Portal(RestService):
    name = "sso"
    path = "/federation/credentials"

    def __init__(self, standin):
        super().__init__(standin)
        self.lifetime = 3600
        self.sessions = []  # every Identity given out
        self.tokens = {}  # when each access token expires

    def add_token(self, lifetime):
        token = secrets.token_urlsafe(170)
        self.tokens[token] = self.standin.now() + lifetime
        return token

    def parse(self, call):
        call.action, call.params = "GetRoleCredentials", dict(parse_qsl(call.query))

    def on_get_role_credentials(self, call):
        if self.tokens.get(call.headers.get("x-amz-sso_bearer_token"), 0) < self.standin.now():
            raise AwsError("UnauthorizedException", "Session token not found or invalid", 401)
        if call.params["role_name"] != ROLE_NAME:
            raise AwsError("ForbiddenException", "No access", 403)
        session = self.standin.add_session(self.lifetime, call.params["account_id"])
        self.sessions.append(session)
        return self.reply({"roleCredentials": {
            "accessKeyId": session.access_key, "secretAccessKey": session.secret_key, "sessionToken": session.token,
            "expiration": int(session.expires * 1000)}})


@register
class Oidc(RestService):
    """A refresh token serves once, which is the strictest that AWS could be."""

    name = "sso-oidc"
    path = "/token"

    def __init__(self, standin):
        super().__init__(standin)
        self.client = {"clientId": secrets.token_urlsafe(), "clientSecret": secrets.token_urlsafe(1200)}
        self.lifetime = 3600
        self.refresh_tokens = set()

    def log_in(self, lifetime=3600):
        """The document that `aws sso login` caches."""
        now = self.standin.now()
        return {"startUrl": START_URL, "region": "us-east-2", **self.client, **self._tokens(lifetime),
                "expiresAt": iso_time(now + lifetime), "registrationExpiresAt": iso_time(now + 90 * 86400)}

    def parse(self, call):
        call.action, call.params = "CreateToken", json.loads(call.body)

    def on_create_token(self, call):
        if call.params["grantType"] != "refresh_token" or call.headers["content-type"] != "application/json":
            raise ProtocolViolation("InvalidRequestException", "Only a refresh is served")
        if not self.client.items() <= call.params.items():
            raise AwsError("InvalidClientException", "Invalid client", 401)
        if call.params["refreshToken"] not in self.refresh_tokens:
            raise AwsError("InvalidGrantException", "Invalid refresh token provided")
        self.refresh_tokens.remove(call.params["refreshToken"])
        return self.reply({**self._tokens(self.lifetime), "tokenType": "Bearer", "expiresIn": self.lifetime})

    def _tokens(self, lifetime):
        refresh_token = secrets.token_urlsafe(170)
        self.refresh_tokens.add(refresh_token)
        return {"accessToken": self.standin.services["sso"].add_token(lifetime), "refreshToken": refresh_token}
