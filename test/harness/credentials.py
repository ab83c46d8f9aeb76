"""Each source of temporary credentials, set up against the stand-in for a Program that has no keys."""

import hashlib
import json
import secrets
import sys
from dataclasses import dataclass

from standin import ACCOUNT
from standin.services.sso import ROLE_NAME, START_URL

SSO_SESSION = f"[sso-session corp]\nsso_start_url = {START_URL}\nsso_region = us-east-2\n"
SSO_ROLE = f"sso_account_id = {ACCOUNT}\nsso_role_name = {ROLE_NAME}\n"
HELPER = """\
import json, sys, urllib.request
reply = json.load(urllib.request.urlopen(sys.argv[1]))
print(json.dumps({"Version": 1, "SessionToken": reply.pop("Token"), **reply}))
print(reply["SecretAccessKey"], file=sys.stderr)
"""


@dataclass
class Source:
    issuer: object  # a role or a service of the stand-in, with .lifetime and .sessions
    action: str  # the call that gives out a session
    rotate: object = None  # replaces the token that the source presents, and returns the new one

    def expire(self):
        """End every session so far, ahead of its stated time."""
        for session in list(self.issuer.sessions):
            session.expires = 0


def drop_keys(program):
    del program.environment["AWS_ACCESS_KEY_ID"], program.environment["AWS_SECRET_ACCESS_KEY"]


def write_profiles(program, config="", credentials=""):
    (program.directory / ".aws").mkdir(exist_ok=True)
    program.write(".aws/config", config)
    program.write(".aws/credentials", credentials)


def keys_of(identity):
    """The lines of a profile."""
    token = f"aws_session_token = {identity.token}\n" if identity.token else ""
    return f"aws_access_key_id = {identity.access_key}\naws_secret_access_key = {identity.secret_key}\n{token}"


def _with_token_file(program, issuer, attribute, action):
    def rotate():
        token = secrets.token_urlsafe(600)
        setattr(issuer, attribute, token)
        program.write("token", token + "\n")
        return token

    rotate()
    return Source(issuer, action, rotate)


def _web_role(aws, program):
    return _with_token_file(program, aws.add_role("pod"), "web_token", "AssumeRoleWithWebIdentity")


def irsa(aws, program):
    source = _web_role(aws, program)
    program.environment.update(AWS_ROLE_ARN=source.issuer.arn, AWS_WEB_IDENTITY_TOKEN_FILE=program.directory / "token")
    return source


def web_identity_profile(aws, program):
    source = _web_role(aws, program)
    write_profiles(program, f"[default]\nrole_arn = {source.issuer.arn}\n"
                            f"web_identity_token_file = {program.directory}/token\n")
    return source


def role_from_profile(aws, program):
    role = aws.add_role("tagger")
    write_profiles(program, f"[default]\nrole_arn = {role.arn}\nsource_profile = base\n",
                   f"[base]\n{keys_of(aws.identity)}")
    return Source(role, "AssumeRole")


def process(aws, program):
    agent = aws.services["container"]
    url, = agent.environment().values()
    script = program.write("my helper.py", HELPER)
    write_profiles(program, f'[default]\ncredential_process = {sys.executable} -I -S "{script}" {url}\n')
    return Source(agent, "GetContainerCredentials")


def ecs(aws, program):
    agent = aws.services["container"]
    agent.token = "Basic " + secrets.token_urlsafe()
    program.environment.update(agent.environment(), AWS_CONTAINER_AUTHORIZATION_TOKEN=agent.token)
    return Source(agent, "GetContainerCredentials")


def pod_identity(aws, program):
    agent = aws.services["container"]
    program.environment.update(agent.environment(), AWS_CONTAINER_AUTHORIZATION_TOKEN="beaten by the file",
                               AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=program.directory / "token")
    return _with_token_file(program, agent, "token", "GetContainerCredentials")


def instance(aws, program):
    metadata = aws.services["metadata"]
    program.environment.update(metadata.environment(), AWS_METADATA_SERVICE_TIMEOUT=60)
    return Source(metadata, "GetRoleCredentials")


def save_login(program, login, key="corp", home=None):
    """Cache a login where the AWS CLI does, and return the path."""
    cache = (home or program.directory) / ".aws/sso/cache"
    cache.mkdir(parents=True, exist_ok=True)
    return program.write("login", json.dumps(login)).replace(cache / f"{hashlib.sha1(key.encode()).hexdigest()}.json")


def sso(aws, program):
    def rotate():
        login = aws.services["sso-oidc"].log_in()
        save_login(program, login)
        return login["accessToken"]

    write_profiles(program, f"[default]\nsso_session = corp\n{SSO_ROLE}{SSO_SESSION}")
    rotate()
    return Source(aws.services["sso"], "GetRoleCredentials", rotate)


SOURCES = [irsa, web_identity_profile, role_from_profile, process, ecs, pod_identity, instance, sso]
