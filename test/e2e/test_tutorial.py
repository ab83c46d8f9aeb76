"""The commands of docs/tutorial.md, as they stand and in their order."""

import re
import shlex

from harness import LABEL, wait_until
from harness.moto import Moto
from harness.program import CHECKOUT
from standin.workloads import Workloads, volume_tags

TUTORIAL = (CHECKOUT / "docs/tutorial.md").read_text()
COMMANDS = [shlex.split(line) for block in re.findall(r"```sh\n(.*?)```", TUTORIAL, re.S)
            for line in block.splitlines()]


def add_the_rest(cloud):
    """A team's volume, which it returns, and the log group, which Terraform has tagged."""
    defaults = {"Team": "platform", "CostCenter": "4711"}
    if isinstance(cloud, Moto):
        cloud.client("logs").create_log_group(logGroupName="/aws/eks/prod/cluster", tags=defaults)
        return cloud.add_volume({**volume_tags("prod", "shop"), "team": "shop"})
    workloads = Workloads(cloud.region(), "prod")
    workloads.add_log_group(defaults)
    return workloads.add_volume("shop", tags={"team": "shop"})


def test_from_init_to_purge(cloud, ekstagd):
    cloud.add_cluster("prod", tags={"team": "platform", "cost-center": "4711"})
    group = cloud.add_nodegroup("prod", "gpu", labels={"team": "ml"}, taints=["gpu:NO_SCHEDULE"])
    [node] = group.asg.launch()
    volume = add_the_rest(cloud)
    everything = [group.asg, node, node.volume, volume]
    before = [each.tags() for each in everything]
    printed = {}

    for program, command, *args in COMMANDS:
        assert program == "ekstagd"
        if command == "run":
            daemon = ekstagd.spawn(command, *args)
            group.asg.delete_tags("Team")
            wait_until(lambda: group.asg.tags().get("Team") == "ml", "the repair")
            daemon.stop()
            continue
        args, file = (args[:-2], args[-1]) if ">" in args else (args, None)
        printed[command] = ekstagd.run(command, *args).stdout
        if file:
            ekstagd.write(file, printed[command])
        if "apply" not in printed or command == "purge":
            assert [each.tags() for each in everything] == before, command
        elif command == "apply":
            assert [(each.tags()["Team"], each.tags()["CostCenter"]) for each in everything] == [
                ("ml", "4711"), ("ml", "4711"), ("ml", "4711"), ("shop", "4711")]
            assert group.asg.tags()[LABEL + "team"] == "ml"
            ekstagd.run("audit", "-c", "ekstagd.yaml", "--detailed-exitcode")
            ekstagd.run("report", "-c", "ekstagd.yaml", "--require", "CostCenter,Team", "--detailed-exitcode")

    assert list(printed) == ["init", "doctor", "iam-policy", "plan", "apply", "audit", "report", "purge"]
    drafted, edited = re.findall(r"```yaml\n(.*?)```", TUTORIAL, re.S)
    assert drafted.partition("\n")[2] in re.sub(r"(?m)^ *#.*\n", "", printed["init"])
    ekstagd.run("check-config", "-c", ekstagd.write("edited.yaml", f"clusters: [prod]\ndefaults:\n{drafted}{edited}"))
    assert "ok        ec2:CreateTags on persistent_volumes" in printed["doctor"]
