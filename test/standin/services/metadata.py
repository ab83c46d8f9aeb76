"""What a host offers to its own programs: instance metadata (IMDSv2) and container credentials."""

import json
import secrets

from ..auth import iso_time
from ..service import Service, register
from ..wire import AwsError, ProtocolViolation, Reply

ROLES_PATH = "/latest/meta-data/iam/security-credentials/"
CONTAINER_PATH = "/v1/credentials"


class LocalService(Service):
    def __init__(self, standin):
        super().__init__(standin)
        self.account = standin.identity.account
        self.lifetime = 3600
        self.sessions = []  # every Identity given out

    def error_reply(self, call, error):
        return Reply(error.message.encode(), error.status, "text/plain")

    def grant(self, **members):
        session = self.standin.add_session(self.lifetime, self.account)
        self.sessions.append(session)
        document = {"AccessKeyId": session.access_key, "SecretAccessKey": session.secret_key, "Token": session.token,
                    "Expiration": iso_time(session.expires), **members}
        return Reply(json.dumps(document, indent=2).encode(), content_type="application/json")


@register
class InstanceMetadata(LocalService):
    name = "metadata"

    def __init__(self, standin):
        super().__init__(standin)
        self.role = "node-role"  # None for an instance that has none
        self.region_name = standin.environment()["AWS_REGION"]
        self.tokens = set()

    def environment(self):
        """To lay over StandIn.keyless_environment()."""
        return {"AWS_EC2_METADATA_DISABLED": "false", "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.standin.url}

    def accepts_unsigned(self, call):
        return call.path.startswith("/latest/")

    def parse(self, call):
        call.action = {"/latest/api/token": "GetMetadataToken", "/latest/meta-data/placement/region": "GetRegion",
                       ROLES_PATH: "ListRoles", f"{ROLES_PATH}{self.role}": "GetRoleCredentials"}.get(call.path)

    def answer(self, call):
        if call.action != "GetMetadataToken" and call.headers.get("x-aws-ec2-metadata-token") not in self.tokens:
            raise AwsError("Unauthorized", "Unauthorized", 401)
        if not call.action or (call.action == "ListRoles" and not self.role):
            raise AwsError("NotFound", "Not Found", 404)
        return super().answer(call)

    def on_get_metadata_token(self, call):
        lifetime = int(call.headers.get("x-aws-ec2-metadata-token-ttl-seconds", 0))
        if call.method != "PUT" or "content-length" not in call.headers or not 1 <= lifetime <= 21600:
            raise ProtocolViolation("BadRequest", "A token needs PUT, a length and a lifetime")
        token = secrets.token_urlsafe(40) + "=="
        self.tokens.add(token)
        return Reply(token.encode(), content_type="text/plain")

    def on_get_region(self, call):
        return Reply(self.region_name.encode(), content_type="text/plain")

    def on_list_roles(self, call):
        return Reply(self.role.encode(), content_type="text/plain")

    def on_get_role_credentials(self, call):
        return self.grant(Code="Success", Type="AWS-HMAC", LastUpdated=iso_time(self.standin.now()))


@register
class ContainerCredentials(LocalService):
    """The ECS agent, or with `token` set, the EKS Pod Identity agent."""

    name = "container"
    token = None

    def environment(self):
        """To lay over StandIn.keyless_environment()."""
        return {"AWS_CONTAINER_CREDENTIALS_FULL_URI": self.standin.url + CONTAINER_PATH}

    def accepts_unsigned(self, call):
        return call.path == CONTAINER_PATH

    def parse(self, call):
        call.action = "GetContainerCredentials"

    def on_get_container_credentials(self, call):
        if call.headers.get("authorization") != self.token:
            raise AwsError("InvalidToken", "Service account token cannot be validated")
        return self.grant(AccountId=self.account)
