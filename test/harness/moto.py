"""moto, an AWS emulator written by others, behind the few methods that it shares with the stand-in."""

import base64
import copy
import json
import os
import re
import subprocess
import urllib.request
from dataclasses import dataclass

import botocore.config
import botocore.session

from standin import REGION
from standin.state import eks_tags, parse_taint

from .waiting import DEADLINE, wait_until

ROLE = "arn:aws:iam::123456789012:role/eks"
KEY = "testing"


class MotoResource:
    def __init__(self, client, resource_id):
        self._client = client
        self.id = resource_id

    def tags(self):
        reply = self._client.describe_tags(Filters=[{"Name": "resource-id", "Values": [self.id]}])
        return {tag["Key"]: tag["Value"] for tag in reply["Tags"]}

    def set_tags(self, tags):
        self._client.create_tags(Resources=[self.id], Tags=[{"Key": key, "Value": tags[key]} for key in tags])


class MotoInstance(MotoResource):
    def __init__(self, client, instance_id):
        super().__init__(client, instance_id)
        [instance] = client.describe_instances(InstanceIds=[instance_id])["Reservations"][0]["Instances"]
        self.volume = MotoResource(client, instance["BlockDeviceMappings"][0]["Ebs"]["VolumeId"])
        self.interface = MotoResource(client, instance["NetworkInterfaces"][0]["NetworkInterfaceId"])

    def parts(self):
        return [self, self.volume, self.interface]


class MotoAsg:
    def __init__(self, client, name, ec2=None):
        self._client = client
        self._ec2 = ec2
        self.name = name

    def tags(self):
        return {tag["Key"]: tag["Value"] for tag in self._entries()}

    def launch_keys(self):
        return {tag["Key"] for tag in self._entries() if tag["PropagateAtLaunch"]}

    def set_tags(self, tags, propagate_at_launch=False):
        self._client.create_or_update_tags(Tags=[
            {**self._address(key), "Value": value, "PropagateAtLaunch": propagate_at_launch}
            for key, value in tags.items()])

    def delete_tags(self, *keys):
        self._client.delete_tags(Tags=[self._address(key) for key in keys])

    def launch(self, count=1):
        before = self._instance_ids()
        self._client.set_desired_capacity(AutoScalingGroupName=self.name, DesiredCapacity=len(before) + count)
        return [MotoInstance(self._ec2, each) for each in self._instance_ids() - before]

    def _instance_ids(self):
        return {instance["InstanceId"] for instance in self._describe()["Instances"]}

    def _address(self, key):
        return {"ResourceId": self.name, "ResourceType": "auto-scaling-group", "Key": key}

    def _entries(self):
        return self._describe()["Tags"]

    def _describe(self):
        return self._client.describe_auto_scaling_groups(AutoScalingGroupNames=[self.name])["AutoScalingGroups"][0]


@dataclass
class MotoNodegroup:
    cluster: str
    name: str
    asg: MotoAsg


def make_client(service, url, access_key=KEY, secret_key=KEY, region=REGION):
    """A botocore client for a loopback endpoint, which reads no profile and uses no proxy."""
    session = botocore.session.Session(session_vars={
        "profile": (None, None, None, None),
        "config_file": (None, None, os.devnull, None),
        "credentials_file": (None, None, os.devnull, None)})
    config = botocore.config.Config(proxies={}, retries={"max_attempts": 0}, defaults_mode="legacy")
    return session.create_client(service, region, endpoint_url=url, config=config,
                                 aws_access_key_id=access_key, aws_secret_access_key=secret_key)


class Moto:
    """A moto_server process, as a context manager. It is slow to start, so tests share one and reset() it."""

    def __init__(self, executable, directory):
        self._executable = executable
        self._directory = directory
        self._clients = {}
        self._keys, self._region = (KEY, KEY), REGION

    def __enter__(self):
        log_path = self._directory / "moto.log"
        with open(log_path, "wb") as log:
            self._process = subprocess.Popen(
                [self._executable, "-H", "127.0.0.1", "-p", "0"], cwd=self._directory, stdout=log, stderr=log,
                env={"PATH": os.environ["PATH"], "HOME": str(self._directory), "AWS_EC2_METADATA_DISABLED": "true"})

        def announced_url():
            assert self._process.poll() is None, f"moto_server exited:\n{log_path.read_text()}"
            return re.search(r"(http://127\.0\.0\.1:\d+)\D", log_path.read_text())

        try:
            self.url = wait_until(announced_url, "moto_server to listen")[1]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def reset(self):
        for path in ("reset", "recorder/reset-recording", "recorder/start-recording"):
            self._control(path, b"")

    def environment(self):
        return {"AWS_ENDPOINT_URL": self.url, "AWS_REGION": REGION, "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": KEY}

    def client(self, service):
        if service not in self._clients:
            self._clients[service] = make_client(service, self.url, *self._keys, self._region)
        return self._clients[service]

    def account(self, account, region=REGION):
        """The same server, as another account sees it."""
        role = f"arn:aws:iam::{account}:role/test"
        keys = self.client("sts").assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
        view = copy.copy(self)
        view._clients, view._keys, view._region = {}, (keys["AccessKeyId"], keys["SecretAccessKey"]), region
        return view

    def add_cluster(self, name, **members):
        self.client("eks").create_cluster(name=name, roleArn=ROLE, resourcesVpcConfig={}, **members)

    def add_nodegroup(self, cluster, name, taints=(), **members):
        """A node group of size 0. moto names its Auto Scaling group but does not create it, so that is done here."""
        self._ensure_cluster(cluster)
        created = self.client("eks").create_nodegroup(
            clusterName=cluster, nodegroupName=name, nodeRole=ROLE, subnets=["subnet-1"],
            scalingConfig={"minSize": 0, "maxSize": 1, "desiredSize": 0},
            taints=[parse_taint(taint) for taint in taints], **members)
        asg_name = created["nodegroup"]["resources"]["autoScalingGroups"][0]["name"]
        return MotoNodegroup(cluster, name, self._add_asg(asg_name, eks_tags(cluster, name)))

    def add_volume(self, tags):
        listed = [{"Key": key, "Value": value} for key, value in tags.items()]
        made = self.client("ec2").create_volume(AvailabilityZone=self._region + "a", Size=1,
                                                TagSpecifications=[{"ResourceType": "volume", "Tags": listed}])
        return MotoResource(self.client("ec2"), made["VolumeId"])

    def region(self):
        """The stand-in has many regions, and this has the one."""
        return self

    def add_self_managed(self, cluster, name):
        self._ensure_cluster(cluster)
        return self._add_asg(name, {f"kubernetes.io/cluster/{cluster}": "owned"})

    def _ensure_cluster(self, name):
        if name not in self.client("eks").list_clusters()["clusters"]:
            self.add_cluster(name)

    def _add_asg(self, name, tags):
        autoscaling, ec2 = self.client("autoscaling"), self.client("ec2")
        ec2.create_launch_template(LaunchTemplateName=name,
                                   LaunchTemplateData={"ImageId": "ami-12c6146b", "InstanceType": "m5.large"})
        autoscaling.create_auto_scaling_group(
            AutoScalingGroupName=name, LaunchTemplate={"LaunchTemplateName": name, "Version": "1"},
            MinSize=0, MaxSize=10, DesiredCapacity=0, AvailabilityZones=[self._region + "a"],
            Tags=[{"Key": key, "Value": value, "PropagateAtLaunch": True} for key, value in tags.items()])
        return MotoAsg(autoscaling, name, ec2)

    def writes(self):
        """The bodies of the tag writes since reset(), the test's own among them."""
        entries = map(json.loads, self._control("recorder/download-recording").splitlines())
        bodies = (base64.b64decode(entry["body"]).decode() if entry["body_encoded"] else entry["body"] or ""
                  for entry in entries)
        return [body for body in bodies if re.search(r"Action=(CreateOrUpdate|Create|Delete)Tags", body)]

    def _control(self, path, data=None):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/moto-api/{path}", data, DEADLINE) as reply:
            return reply.read()
