"""STS: who is calling, and roles to assume."""

import re
from dataclasses import dataclass, field

from ..auth import iso_time
from ..query import QueryService
from ..service import register
from ..wire import AwsError, ProtocolViolation

SESSION_NAME = re.compile(r"[\w+=,.@-]{2,64}", re.ASCII)


@dataclass
class Role:
    """Made by StandIn.add_role(). A test may change any field at any time."""

    name: str
    account: str
    external_id: str = None  # if set, AssumeRole must give it
    web_token: str = None  # the only token that AssumeRoleWithWebIdentity takes
    lifetime: float = None  # seconds; overrides DurationSeconds
    denied: bool = False
    sessions: list = field(default_factory=list)  # every Identity given out

    @property
    def arn(self):
        return f"arn:aws:iam::{self.account}:role/{self.name}"


@register
class Sts(QueryService):
    name = "sts"
    version = "2011-06-15"
    namespace = "https://sts.amazonaws.com/doc/2011-06-15/"

    def __init__(self, standin):
        super().__init__(standin)
        self.roles = {}

    def add_role(self, name, account, **fields):
        role = Role(name, account, **fields)
        self.roles[role.arn] = role
        return role

    def accepts_unsigned(self, call):
        return b"Action=AssumeRoleWithWebIdentity" in call.body.split(b"&")

    def on_get_caller_identity(self, call):
        arn = call.identity.arn or f"arn:aws:iam::{call.account}:user/operator"
        return self.reply(call, {"Arn": arn, "UserId": call.identity.access_key, "Account": call.account})

    def on_assume_role(self, call):
        role = self.roles.get(call.params.get("RoleArn"))
        if not role or role.denied or role.external_id not in (None, call.params.get("ExternalId")):
            raise AwsError("AccessDenied", "User is not authorized to perform: sts:AssumeRole on resource: "
                           f"{call.params.get('RoleArn')}", 403)
        return self._grant(call, role)

    def on_assume_role_with_web_identity(self, call):
        role = self.roles.get(call.params.get("RoleArn"))
        if not role or role.denied:
            raise AwsError("AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity", 403)
        if role.web_token is None or call.params.get("WebIdentityToken") != role.web_token:
            raise AwsError("InvalidIdentityToken", "Couldn't verify the token")
        return self._grant(call, role)

    def _grant(self, call, role):
        session_name = call.params.get("RoleSessionName", "")
        if not SESSION_NAME.fullmatch(session_name):
            raise ProtocolViolation("ValidationError", "Value at 'roleSessionName' failed to satisfy constraint")
        duration = int(call.params.get("DurationSeconds", 3600))
        if not 900 <= duration <= 43200:
            raise AwsError("ValidationError", "Value at 'durationSeconds' failed to satisfy constraint")
        arn = f"arn:aws:sts::{role.account}:assumed-role/{role.name}/{session_name}"
        session = self.standin.add_session(role.lifetime or duration, role.account, arn=arn)
        role.sessions.append(session)
        return self.reply(call, {
            "AssumedRoleUser": {"AssumedRoleId": f"AROAEXAMPLE:{session_name}", "Arn": arn},
            "Credentials": {"AccessKeyId": session.access_key, "SecretAccessKey": session.secret_key,
                            "SessionToken": session.token, "Expiration": iso_time(session.expires)}})
