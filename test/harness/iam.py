"""A small IAM evaluator, written from AWS's description of policies. It refuses what it does not understand."""

import json
import re
from dataclasses import dataclass, field

from standin import faults
from standin.services import autoscaling, ec2

EC2_TYPES = {"i": "instance", "vol": "volume", "eni": "network-interface", "lt": "launch-template", "snap": "snapshot"}
MANAGED_POLICY_LIMIT, POLICIES_PER_ROLE = 6144, 10
NEED_NO_PERMISSION = {"sts:GetCallerIdentity"}


@dataclass
class Request:
    action: str
    resource: str = "*"
    context: dict = field(default_factory=dict)  # a value, or a list of them, for each condition key


def _listed(value):
    return value if isinstance(value, list) else [value]


def _like(patterns, text):
    def translate(pattern):
        parts = re.findall(r"\$\{[*?$]\}|.", pattern, re.DOTALL)
        assert "${" not in "".join(part if len(part) == 1 else " " for part in parts), f"a variable in {pattern}"
        return "".join({"*": ".*", "?": "."}.get(part) or re.escape(part[len(part) // 2]) for part in parts)

    return any(re.fullmatch(translate(pattern), text, re.DOTALL) for pattern in _listed(patterns))


OPERATORS = {
    "StringLike": lambda patterns, value: value is not None and _like(patterns, value),
    "ForAllValues:StringLike": lambda patterns, values: all(_like(patterns, each) for each in values or []),
    "ForAllValues:StringNotLike": lambda patterns, values: not any(_like(patterns, each) for each in values or []),
    "ForAnyValue:StringLike": lambda patterns, values: any(_like(patterns, each) for each in values or []),
    "Null": lambda wanted, value: {"true": True, "false": False}[wanted] == (value in (None, [])),
}


def _applies(statement, request):
    return (request.action in _listed(statement["Action"]) and _like(statement["Resource"], request.resource)
            and all(OPERATORS[operator](wanted, request.context.get(key))
                    for operator, tests in statement.get("Condition", {}).items() for key, wanted in tests.items()))


class Policy:
    """All the documents that one role has."""

    def __init__(self, *documents):
        for document in documents:
            assert document.keys() == {"Version", "Statement"} and document["Version"] == "2012-10-17"
            names = [statement["Sid"] for statement in document["Statement"]]
            assert len(set(names)) == len(names) and all(name.isalnum() for name in names)
        self.statements = [statement for document in documents for statement in document["Statement"]]
        for statement in self.statements:
            assert statement.keys() - {"Condition"} == {"Sid", "Effect", "Action", "Resource"}
            assert statement["Effect"] in ("Allow", "Deny") and statement["Action"] and statement["Resource"]
            assert all(re.fullmatch(r"[a-z0-9]+:\w+", action) for action in _listed(statement["Action"]))

    def actions(self):
        """Those that it grants."""
        return {action for statement in self.statements if statement["Effect"] == "Allow"
                for action in _listed(statement["Action"])}

    def allows(self, request):
        return {statement["Effect"] for statement in self.statements if _applies(statement, request)} == {"Allow"}


def policy_for(ekstagd, settings):
    return Policy(ekstagd.run("iam-policy", "-c", ekstagd.config(**settings)).json())


def size_of(document):
    return len(json.dumps(document, separators=(",", ":")))


def assert_divides(parts, whole):
    """The parts have just the statements of the whole, and one role can have them all."""
    assert len(parts) <= POLICIES_PER_ROLE and max(map(size_of, parts)) <= MANAGED_POLICY_LIMIT
    assert Policy(*parts).statements == whole["Statement"]


def policies_in(template):
    """Those of a CloudFormation template's role."""
    role, *managed = template["Resources"].values()
    assert all((each["Type"], each["Properties"]["Roles"]) == ("AWS::IAM::ManagedPolicy", [{"Ref": "Role"}])
               for each in managed)
    return [each["PolicyDocument"] for each in (*role["Properties"]["Policies"], *(m["Properties"] for m in managed))]


def managed_policy(iam, arn):
    """Its document, from a boto client."""
    version = iam.get_policy(PolicyArn=arn)["Policy"]["DefaultVersionId"]
    return iam.get_policy_version(PolicyArn=arn, VersionId=version)["PolicyVersion"]["Document"]


def write_request(action, region, resource, keys):
    """A request to change these keys on a resource of the stand-in."""
    if action.startswith("autoscaling:"):
        arn = region.arn("autoscaling", f"autoScalingGroup:{resource.id}:autoScalingGroupName/{resource.name}")
    elif action.startswith("ec2:"):
        kind = EC2_TYPES[resource.id.split("-")[0]]
        arn = f"arn:aws:ec2:{region.name}:{'' if kind == 'snapshot' else region.account}:{kind}/{resource.id}"
    else:
        arn = resource.arn
    tags = {f"aws:ResourceTag/{key}": value for key, value in resource.tags().items()}
    return Request(action, arn, {"aws:RequestedRegion": region.name, "aws:TagKeys": keys, **tags})


def requests_of(standin, call):
    """What IAM is asked for a call that is about to be carried out: one request for each resource."""
    if call.service == "kubernetes":
        return []
    action, region = f"{call.service}:{call.action}", standin.region(call.account, call.region)
    if call.is_write and call.service == "autoscaling":
        tags = autoscaling.tags_of(call)
        return [write_request(action, region, region.asgs[name], [tag["Key"] for tag in tags])
                for name in {tag["ResourceId"] for tag in tags}]
    if call.is_write and call.service in ("elasticloadbalancing", "logs"):
        return [write_request(action, region, *standin.services[call.service].subject_of(call))]
    if call.is_write:
        keys = [tag["Key"] for tag in ec2.tags_of(call)]
        return [write_request(action, region, region.compute.resources[each], keys) for each in ec2.resources_of(call)]

    if call.service == "sqs":
        *_, account, name = call.params["QueueUrl"].split("/")
        return [Request(action.removesuffix("Batch"), f"arn:aws:sqs:{call.region}:{account}:{name}")]

    resource = call.params.get("RoleArn") or call.params.get("resourceArn", "*")
    if "nodegroup" in call.params:
        resource = region.arn("eks", "nodegroup/{cluster}/{nodegroup}/an-id".format(**call.params))
    elif "cluster" in call.params:
        resource = region.arn("eks", f"cluster/{call.params['cluster']}")
    return [] if action in NEED_NO_PERMISSION else [Request(action, resource, {"aws:RequestedRegion": call.region})]


class Record(list):
    policy = None  # once it is set, a call that it does not allow is denied, and is not recorded


def record_requests(standin):
    """A list that gains (call, request) from now on, with the resources' tags as they were at the time."""
    def judge(exchange):
        requests = requests_of(standin, exchange.call)
        if record.policy and not all(map(record.policy.allows, requests)):
            faults.error("AccessDenied")(exchange)
            return
        record.extend((exchange.call, each) for each in requests)
        exchange.send(exchange.execute())

    record = Record()
    standin.inject(judge)
    return record
