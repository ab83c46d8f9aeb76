"""cfn-lint on the shipped templates and the printed one, with the schemas that it brings for each partition."""

from harness.billed import organization_of, whole_bill
from harness.program import CHECKOUT
from tools import need, run

SHIPPED = sorted((CHECKOUT / "deploy/cloudformation").glob("*.yaml"))
REGIONS = {"aws": "eu-west-1", "aws-us-gov": "us-gov-west-1", "aws-cn": "cn-north-1", "aws-eusc": "eusc-de-east-1",
           "aws-iso": "us-iso-east-1", "aws-iso-b": "us-isob-east-1", "aws-iso-e": "eu-isoe-west-1",
           "aws-iso-f": "us-isof-south-1"}


def printed_for(ekstagd, partition):
    settings = whole_bill(**organization_of("prod"))
    settings["targets"][0]["regions"] = [REGIONS[partition]]
    printed = ekstagd.run("iam-policy", "-c", ekstagd.config(**settings), "--output", "cloudformation").stdout
    assert f"arn:{partition}:" in printed and "AWS::IAM::ManagedPolicy" in printed
    return ekstagd.write(f"{partition}.json", printed)


def test_the_templates_are_valid_in_each_partition(ekstagd, tmp_path):
    printed = [printed_for(ekstagd, partition) for partition in REGIONS]
    run(need("cfn-lint"), "--regions", *REGIONS.values(), "--template", *SHIPPED, *printed, env={"HOME": str(tmp_path)})
