"""The shipped rules and CloudFormation templates, and an event's whole way through moto."""

import json
from pathlib import Path

import pytest
import yaml

from harness import LABEL, marked, wait_for_tags
from harness.program import CHECKOUT
from standin import REGION
from standin.events import Events, put_on_bus
from tools import need

PATTERNS = json.loads((CHECKOUT / "deploy/terraform/event-patterns.json").read_text())
MOTO_ACCOUNT = "123456789012"


def template(name):
    return (CHECKOUT / f"deploy/cloudformation/{name}.yaml").read_text()


def deploy(moto, name, **parameters):
    client = moto.client("cloudformation")
    client.create_stack(StackName=name, TemplateBody=template(name), Capabilities=["CAPABILITY_IAM"], Parameters=[
        {"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()])
    stack, = client.describe_stacks(StackName=name)["Stacks"]
    return {each["OutputKey"]: each["OutputValue"] for each in stack.get("Outputs", ())}


def test_terraform_and_cloudformation_have_the_same_patterns():
    resources = yaml.safe_load(template("forward"))["Resources"]
    assert PATTERNS == {name.lower(): each["Properties"]["EventPattern"] for name, each in resources.items()
                        if each["Type"] == "AWS::Events::Rule"}


def check_an_event_lands(moto, ekstagd, queue_url):
    """The clocks are set to an hour, so only the event can explain the second group's tag."""
    if not Path(need("moto_server")).resolve().with_name("jsonpath_ng").exists():
        pytest.skip("moto delivers no event without jsonpath-ng")
    gpu = moto.add_nodegroup("prod", "gpu", labels={"env": "test"})
    ekstagd.start(queue_url=queue_url, interval="1h", refresh="1h", defaults={"labels": True})
    wait_for_tags(gpu, marked({LABEL + "env": "test"}))

    web = moto.add_nodegroup("prod", "web", labels={"env": "web"})
    put_on_bus(moto.client("events"), Events(MOTO_ACCOUNT, REGION).nodegroup(web, "CreateNodegroup"))
    wait_for_tags(web, marked({LABEL + "env": "web"}))


@pytest.mark.xdist_group("moto")
def test_an_event_on_the_bus_is_forwarded_to_the_queue_and_the_tag_lands(moto, ekstagd):
    hub = deploy(moto, "queue", OrganizationId="o-0123456789")
    deploy(moto, "forward", BusArn=hub["BusArn"])
    check_an_event_lands(moto, ekstagd, hub["QueueUrl"])
