"""The events that EventBridge would send for a change, from one account and region."""

import json
import uuid
from urllib.parse import quote

CALL = "AWS API Call via CloudTrail"

EC2_TYPES = {"i": "instance", "vol": "volume", "eni": "network-interface", "snap": "snapshot", "lt": "launch-template"}


def listed(tags):
    return [{"key": key, "value": value} for key, value in tags.items()]


def through_sns(event):
    return {"Type": "Notification", "TopicArn": "arn:aws:sns:eu-west-1:111122223333:all", "Message": json.dumps(event)}


def put_on_bus(client, event):
    """Only an emulator takes an event that claims to be AWS's own."""
    client.put_events(Entries=[{"Source": event["source"], "DetailType": event["detail-type"],
                                "Detail": json.dumps(event["detail"]), "Resources": event["resources"]}])


class Events:
    def __init__(self, account, region):
        self.account = account
        self.region = region

    def event(self, source, detail_type, detail, resources=()):
        return {"version": "0", "id": str(uuid.uuid4()), "source": f"aws.{source}", "detail-type": detail_type,
                "account": self.account, "region": self.region, "time": "2026-12-01T10:00:00Z",
                "resources": list(resources), "detail": detail}

    def call(self, service, name, request, response=None, agent="aws-cli/2.31.0", **more):
        return self.event(service, CALL, {
            "eventSource": f"{service}.amazonaws.com", "eventName": name, "awsRegion": self.region,
            "recipientAccountId": self.account, "userAgent": agent, "requestParameters": request,
            "responseElements": response, **more})

    def arn(self, service, resource):
        return f"arn:aws:{service}:{self.region}:{self.account}:{resource}"

    def cluster(self, name, action="CreateCluster"):
        return self.call("eks", action, {"name": name})

    def cluster_tagged(self, name):
        return self._eks_tagged(f"cluster/{name}")

    def nodegroup(self, group, action="UpdateNodegroupConfig"):
        return self.call("eks", action, {"name": group.cluster, "nodegroupName": group.name})

    def nodegroup_tagged(self, group):
        return self._eks_tagged(f"nodegroup/{group.cluster}/{group.name}/{uuid.uuid4()}")

    def asg_made(self, asg):
        return self.call("autoscaling", "CreateAutoScalingGroup",
                         {"autoScalingGroupName": asg.name, "tags": listed(asg.tags())})

    def asg_tagged(self, asg, tags, action="CreateOrUpdateTags", **more):
        return self.call("autoscaling", action, {"tags": [
            {"resourceId": asg.name, "resourceType": "auto-scaling-group", "key": key, "value": value}
            for key, value in tags.items()]}, **more)

    def launched(self, instance_id, asg):
        return self.event("autoscaling", "EC2 Instance Launch Successful", {
            "AutoScalingGroupName": asg.name, "EC2InstanceId": instance_id, "StatusCode": "InProgress"})

    def instance_state(self, instance_id, state="running"):
        return self.event("ec2", "EC2 Instance State-change Notification", {"instance-id": instance_id, "state": state})

    def volume_made(self, volume_id):
        return self.event("ec2", "EBS Volume Notification", {"event": "createVolume", "result": "available"},
                          [self.arn("ec2", f"volume/{volume_id}")])

    def snapshot_made(self, snapshot_id):
        arn = f"arn:aws:ec2::{self.region}:snapshot/{snapshot_id}"
        return self.event("ec2", "EBS Snapshot Notification",
                          {"event": "createSnapshot", "result": "succeeded", "snapshot_id": arn}, [arn])

    def balancer_made(self, balancer):
        tags = listed(balancer.tags())
        if balancer.scheme == "classic":
            return self.call("elasticloadbalancing", "CreateLoadBalancer",
                             {"loadBalancerName": balancer.name, "tags": tags})
        return self.call("elasticloadbalancing", "CreateLoadBalancer", {"name": balancer.name, "tags": tags},
                         {"loadBalancers": [{"loadBalancerArn": balancer.arn}]})

    def tags_changed(self, resource):
        """Of a resource of EC2, a load balancer or a log group, with the tags that it has now."""
        arn = getattr(resource, "arn", None) or self.arn("ec2", f"{EC2_TYPES[resource.id.split('-')[0]]}/{resource.id}")
        service, path = arn.split(":")[2], arn.split(":")[5]
        return self.event("tag", "Tag Change on Resource", {
            "service": service, "resource-type": path.split("/")[0], "tags": resource.tags(), "version": 3}, [arn])

    def _eks_tagged(self, path):
        return self.call("eks", "TagResource", {"resourceArn": quote(self.arn("eks", path), safe=""), "tags": {}})
