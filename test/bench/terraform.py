"""The Terraform peer, set up so that it needs no network."""

import json
import shutil
from pathlib import Path

from standin import REGION

from . import measure

RECIPE = Path(__file__).with_name("peers") / "recipe.tf"
ENVIRONMENT = {"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1"}


def state_after_apply(groups):
    """Written directly, to save the minutes that an apply would take. A plan without changes proves it right."""
    instances = [{"index_key": f"{asg},{key}", "schema_version": 0,
                  "attributes": {"id": f"{asg},{key}", "autoscaling_group_name": asg, "region": REGION,
                                 "tag": [{"key": key, "value": value, "propagate_at_launch": False}]}}
                 for _, _, asg, tags in groups for key, value in tags.items()]
    return {"version": 4, "serial": 1, "lineage": "bench",
            "resources": [{"mode": "managed", "type": "aws_autoscaling_group_tag", "name": "tag",
                           "provider": 'provider["registry.terraform.io/hashicorp/aws"]', "instances": instances}]}


def quiet_plan(front, program, tools, groups):
    def terraform(*args):
        return measure.run(front, program, [tools / "bin/terraform", *args, "-input=false", "-no-color"], ENVIRONMENT)

    shutil.copy(RECIPE, program.directory)
    program.write("terraform.tfvars.json", json.dumps({"clusters": sorted({cluster for cluster, *_ in groups}),
                                                       "endpoint": program.environment["AWS_ENDPOINT_URL"]}))
    program.write("terraform.tfstate", json.dumps(state_after_apply(groups)))
    terraform("init", f"-plugin-dir={tools / 'plugins'}")
    return terraform("plan", "-detailed-exitcode")
