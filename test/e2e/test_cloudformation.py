"""`iam-policy --output cloudformation`: the role that the targets assume."""

import pytest

from harness.iam import Policy, record_requests

CALLER = {"AWS": {"Ref": "CallerArn"}}


def template_of(ekstagd, *targets, status=0):
    config = ekstagd.config(clusters=None, targets=targets, defaults={"labels": True})
    return ekstagd.run("iam-policy", "-c", config, "--output", "cloudformation", status=status)


def target(account="444455556666", name="ekstagd", **more):
    return {"clusters": ["prod"], "role_arn": f"arn:aws:iam::{account}:role/{name}", **more}


def test_one_role_has_just_what_each_account_needs(aws, ekstagd):
    roles = [aws.add_role("tools/ekstagd", account) for account in ("444455556666", "777788889999")]
    for role in roles:
        aws.region(role.account).add_nodegroup("prod", "web", labels={"env": "test"})
    template = template_of(ekstagd, *(target(role.account, role.name) for role in roles)).json()
    properties = template["Resources"]["Role"]["Properties"]
    assert (properties["Path"], properties["RoleName"]) == ("/tools/", "ekstagd")

    policy, record = Policy(properties["Policies"][0]["PolicyDocument"]), record_requests(aws)
    ekstagd.run("apply", "-c", "ekstagd.yaml")
    ekstagd.run("apply", "-c", "ekstagd.yaml", "--propagate", "none")
    requests = [request for call, request in record if call.service != "sts"]
    assert all(map(policy.allows, requests))
    assert policy.actions() - {"eks:ListClusters"} == {request.action for request in requests}


def test_session_tags_are_trusted_apart_from_the_external_id(ekstagd):
    template = template_of(ekstagd, target(external_id="fleet")).json()
    statements = template["Resources"]["Role"]["Properties"]["AssumeRolePolicyDocument"]["Statement"]
    assert list(template["Parameters"]) == ["CallerArn"]
    assert [(each["Action"], each["Principal"], each.get("Condition")) for each in statements] == [
        ("sts:AssumeRole", CALLER, {"StringEquals": {"sts:ExternalId": "fleet"}}), ("sts:TagSession", CALLER, None)]


@pytest.mark.parametrize("targets, message", [
    ([{"clusters": ["prod"]}], "no target has a role"),
    ([target(), target(name="other")], "the targets differ"),
    ([target(), target(external_id="fleet")], "the targets differ"),
])
def test_it_needs_exactly_one_role(ekstagd, targets, message):
    result = template_of(ekstagd, *targets, status=78)
    assert message in result.stderr and result.stdout == ""
