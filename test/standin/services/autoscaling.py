"""EC2 Auto Scaling: listing groups, and writing their tags."""

import re

from ..paging import page
from ..query import QueryService, structures, to_xml, values
from ..service import register
from ..wire import AwsError, ProtocolViolation

DEFAULT_RECORDS = 50
MAX_RECORDS = 100
MAX_FILTER_VALUES = 5
MAX_TAGS_IN_CALL = 25
MAX_TAGS_ON_GROUP = 50
MAX_KEY_LENGTH = 128
MAX_VALUE_LENGTH = 256
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def tags_of(call):
    """The tags that a write names, each as a dict with Key, ResourceId and so on."""
    return structures(call.params, "Tags.member")


def _invalid(message):
    return ProtocolViolation("ValidationError", message)


def _describe(region, asg, include_instances):
    zones = [region.name + letter for letter in "abc"]
    template = {"LaunchTemplateId": asg.template.id, "LaunchTemplateName": asg.template.name,
                "Version": asg.template_version}
    instances = [{"InstanceId": f"i-0{asg.id[:8]}{number:08x}", "InstanceType": "m6i.large",
                  "AvailabilityZone": zones[number % 3], "LifecycleState": "InService", "HealthStatus": "Healthy",
                  "LaunchTemplate": template, "ProtectedFromScaleIn": False} for number in range(asg.size)]
    # The tags come before the name, because AWS promises no order.
    return {
        "HealthCheckType": "EC2",
        "LoadBalancerNames": [],
        "Instances": instances if include_instances else None,
        "TerminationPolicies": ["AllocationStrategy", "OldestLaunchTemplate", "OldestInstance"],
        "DefaultCooldown": 300,
        "AutoScalingGroupARN": region.arn("autoscaling", f"autoScalingGroup:{asg.id}:autoScalingGroupName/{asg.name}"),
        "EnabledMetrics": [{"Metric": f"Group{metric}", "Granularity": "1Minute"} for metric in (
            "MinSize", "MaxSize", "DesiredCapacity", "InServiceInstances", "PendingInstances", "TotalInstances")],
        "MaxSize": max(10, asg.size),
        "AvailabilityZones": zones,
        "TargetGroupARNs": [],
        "Tags": [{"ResourceId": asg.name, "PropagateAtLaunch": tag.propagate_at_launch, "Value": tag.value, "Key": key,
                  "ResourceType": "auto-scaling-group"} for key, tag in asg.entries.items()],
        "LaunchTemplate": None if asg.mixed else template,
        "MixedInstancesPolicy": None if not asg.mixed else {
            "LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": [{"InstanceType": "m6i.large"}]},
            "InstancesDistribution": {"OnDemandAllocationStrategy": "prioritized", "OnDemandBaseCapacity": 0,
                                      "OnDemandPercentageAboveBaseCapacity": 100,
                                      "SpotAllocationStrategy": "lowest-price", "SpotInstancePools": 2}},
        "AutoScalingGroupName": asg.name,
        "HealthCheckGracePeriod": 15,
        "NewInstancesProtectedFromScaleIn": False,
        "CreatedTime": "2026-01-01T00:00:00.123Z",
        "MinSize": 0,
        "SuspendedProcesses": [],
        "CapacityRebalance": True,
        "DesiredCapacity": asg.size,
        "TrafficSources": [],
        "VPCZoneIdentifier": "subnet-0a1b2c3d4e5f60001,subnet-0a1b2c3d4e5f60002,subnet-0a1b2c3d4e5f60003",
        "ServiceLinkedRoleARN": f"arn:aws:iam::{region.account}:role/aws-service-role/autoscaling.amazonaws.com/"
                                "AWSServiceRoleForAutoScaling",
        **asg.overrides,
    }


def _render(region, asg, include_instances):
    if include_instances not in asg.rendered:
        asg.rendered[include_instances] = to_xml(_describe(region, asg, include_instances))
    return asg.rendered[include_instances]


def _filter_test(members):
    name, wanted = members.get("Name", ""), set(values(members, "Values.member"))
    if len(wanted) > MAX_FILTER_VALUES:
        raise _invalid(f"A filter takes at most {MAX_FILTER_VALUES} values")
    if name == "tag-key":
        return lambda asg: not wanted.isdisjoint(asg.entries)
    if name == "tag-value":
        return lambda asg: any(tag.value in wanted for tag in asg.entries.values())
    if name.startswith("tag:"):
        key = name.removeprefix("tag:")
        return lambda asg: key in asg.entries and asg.entries[key].value in wanted
    raise _invalid(f"Filter type {name} is not correct")


def _check_tag(tag):
    key, value = tag.get("Key", ""), tag.get("Value", "")
    if tag.get("ResourceType") != "auto-scaling-group" or "ResourceId" not in tag:
        raise _invalid("Incomplete tags information for these tags")
    if not 1 <= len(key) <= MAX_KEY_LENGTH or len(value) > MAX_VALUE_LENGTH:
        raise _invalid(f"A key has 1 to {MAX_KEY_LENGTH} characters, and a value at most {MAX_VALUE_LENGTH}")
    if key.lower().startswith("aws:"):
        raise _invalid("Tag keys starting with 'aws:' are reserved for internal use")
    if NOT_XML.search(key + value):
        raise AwsError("ValidationError", "Member must satisfy regular expression pattern")


@register
class AutoScaling(QueryService):
    name = "autoscaling"
    version = "2011-01-01"
    namespace = "http://autoscaling.amazonaws.com/doc/2011-01-01/"
    writes = ("CreateOrUpdateTags", "DeleteTags")

    def on_describe_auto_scaling_groups(self, call):
        region, params = self.region(call), call.params
        size = int(params.get("MaxRecords", DEFAULT_RECORDS))
        wanted = values(params, "AutoScalingGroupNames.member")
        if not 1 <= size <= MAX_RECORDS:
            raise _invalid(f"MaxRecords must be from 1 to {MAX_RECORDS}")
        if len(wanted) > max(size, DEFAULT_RECORDS):
            raise _invalid("The number of group names that may be passed in is limited to MaxRecords")
        names = region.asgs.keys() & wanted if wanted else region.asgs
        for test in map(_filter_test, structures(params, "Filters.member")):
            names = [name for name in names if test(region.asgs[name])]
        names, token = page(names, params.get("NextToken"), self.standin.limit_page(size),
                            ProtocolViolation("InvalidNextToken", "The token is not valid"))
        include_instances = params.get("IncludeInstances") != "false"
        groups = [_render(region, region.asgs[name], include_instances) for name in names]
        return self.reply(call, {"AutoScalingGroups": groups, "NextToken": token})

    def on_create_or_update_tags(self, call):
        changes = self._tags_by_group(call)
        for asg, tags in changes.items():
            if any(tag.get("PropagateAtLaunch") not in ("true", "false") for tag in tags):
                raise _invalid("Incomplete tags information for these tags")
            keys = asg.entries.keys() | {tag["Key"] for tag in tags}
            if sum(not key.startswith("aws:") for key in keys) > MAX_TAGS_ON_GROUP:
                raise AwsError("LimitExceeded", f"A group may have at most {MAX_TAGS_ON_GROUP} tags")
        for asg, tags in changes.items():
            for tag in tags:
                asg.set_tags({tag["Key"]: tag.get("Value", "")}, tag["PropagateAtLaunch"] == "true")
        return self.reply(call)

    def on_delete_tags(self, call):
        for asg, tags in self._tags_by_group(call).items():
            for tag in tags:
                present = asg.entries.get(tag["Key"])
                if present and tag.get("Value", present.value) == present.value:
                    asg.delete_tags(tag["Key"])
        return self.reply(call)

    def _tags_by_group(self, call):
        tags, changes = tags_of(call), {}
        if not 1 <= len(tags) <= MAX_TAGS_IN_CALL:
            raise _invalid(f"A call takes 1 to {MAX_TAGS_IN_CALL} tags")
        for tag in tags:
            _check_tag(tag)
            asg = self.region(call).asgs.get(tag["ResourceId"])
            if not asg:
                raise AwsError("ValidationError", f"AutoScalingGroup name not found - {tag['ResourceId']}")
            changes.setdefault(asg, []).append(tag)
        return changes
