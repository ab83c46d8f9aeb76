"""Elastic Load Balancing: listing load balancers, and their tags. Its two versions share a signing name."""

import secrets

from ..ec2_documents import NETWORK, TIME
from ..paging import page
from ..query import QueryService, structures, values
from ..service import Service, register
from ..tagged import Tagged, is_plain
from ..wire import AwsError, ProtocolViolation

MAX_PAGE_SIZE = 400
MAX_IDS_IN_READ = 20
MAX_KEY_LENGTH = 127
MAX_VALUE_LENGTH = 255


class LoadBalancers(dict):
    """By ARN."""


class ClassicLoadBalancers(dict):
    """By name."""


class LoadBalancer(Tagged):
    """`scheme` is "app", "net" or "classic"."""

    def __init__(self, region, name, tags=None, scheme="app", vpc=NETWORK["vpcId"]):
        self.name, self.scheme, self.vpc = name, scheme, vpc
        classic = scheme == "classic"
        path = name if classic else f"{scheme}/{name}/{secrets.token_hex(8)}"
        arn = region.arn("elasticloadbalancing", f"loadbalancer/{path}")
        super().__init__(region, region.state(ClassicLoadBalancers if classic else LoadBalancers),
                         name if classic else arn, arn, tags)


def _invalid(message):
    return ProtocolViolation("ValidationError", message)


def _check_tag(key, value):
    if not 1 <= len(key) <= MAX_KEY_LENGTH or len(value) > MAX_VALUE_LENGTH:
        raise _invalid(f"A key has 1 to {MAX_KEY_LENGTH} characters, and a value at most {MAX_VALUE_LENGTH}")
    if not is_plain(key + value) or key != key.strip() or value != value.strip():
        raise _invalid("Member must satisfy regular expression pattern: ^([\\p{L}\\p{Z}\\p{N}_.:/=+\\-@]*)$")
    if key.lower().startswith("aws:"):
        raise _invalid("Tag keys starting with 'aws:' are reserved for internal use")


class Version(QueryService):
    collection = None
    ids_parameter = id_element = list_element = None

    def ids_of(self, call):
        return values(call.params, f"{self.ids_parameter}.member")

    def keys_of(self, call):
        return [tag["Key"] for tag in structures(call.params, "Tags.member")]

    def named_by(self, call, limit=1):
        """One that is gone fails the whole call."""
        ids, known = self.ids_of(call), self.region(call).state(self.collection)
        if not 1 <= len(ids) <= limit:
            raise _invalid(f"{call.action} takes 1 to {limit} load balancers")
        if not known.keys() >= set(ids):
            raise AwsError("LoadBalancerNotFound", "One or more load balancers not found")
        return [known[each] for each in ids]

    def on_describe_load_balancers(self, call):
        size, known = int(call.params.get("PageSize", MAX_PAGE_SIZE)), self.region(call).state(self.collection)
        if not 1 <= size <= MAX_PAGE_SIZE:
            raise _invalid(f"PageSize must be from 1 to {MAX_PAGE_SIZE}")
        ids, marker = page(known, call.params.get("Marker"), self.standin.limit_page(size),
                           _invalid("The marker is not valid"))
        common = {"CreatedTime": TIME, "Scheme": "internal", "SecurityGroups": ["sg-0a1b2c3d4e5f60001"]}
        found = [{"LoadBalancerName": known[each].name, "DNSName": f"{known[each].name}.elb.example", **common,
                  **self.describe(known[each])} for each in ids]
        return self.reply(call, {self.list_element: found, "NextMarker": marker})

    def on_describe_tags(self, call):
        return self.reply(call, {"TagDescriptions": [
            {self.id_element: each.id, "Tags": [{"Key": key, "Value": value} for key, value in each.entries.items()]}
            for each in self.named_by(call, MAX_IDS_IN_READ)]})

    def on_add_tags(self, call):
        listed = structures(call.params, "Tags.member")
        tags = {tag.get("Key", ""): tag.get("Value", "") for tag in listed}
        if not tags or len(tags) != len(listed):
            raise ProtocolViolation("DuplicateTagKeys", "Name at least one key, and each key once")
        for key, value in tags.items():
            _check_tag(key, value)
        [balancer] = self.named_by(call)
        if not balancer.has_room_for(tags.keys()):
            raise AwsError("TooManyTags", "You've reached the limit on the number of tags per load balancer")
        balancer.set_tags(tags)
        return self.reply(call, {})

    def on_remove_tags(self, call):
        keys = self.keys_of(call)
        if not keys:
            raise _invalid("Name at least one key")
        for key in keys:
            _check_tag(key, "")
        self.named_by(call)[0].delete_tags(*keys)
        return self.reply(call, {})


class Current(Version):
    version = "2015-12-01"
    namespace = f"http://elasticloadbalancing.amazonaws.com/doc/{version}/"
    collection = LoadBalancers
    ids_parameter, id_element, list_element = "ResourceArns", "ResourceArn", "LoadBalancers"

    def keys_of(self, call):
        return values(call.params, "TagKeys.member") if call.action == "RemoveTags" else super().keys_of(call)

    @staticmethod
    def describe(balancer):
        return {"LoadBalancerArn": balancer.arn, "VpcId": balancer.vpc, "State": {"Code": "active"},
                "Type": {"app": "application", "net": "network"}[balancer.scheme],
                "AvailabilityZones": [{"SubnetId": NETWORK["subnetId"], "LoadBalancerAddresses": []}]}


class Classic(Version):
    version = "2012-06-01"
    namespace = f"http://elasticloadbalancing.amazonaws.com/doc/{version}/"
    collection = ClassicLoadBalancers
    ids_parameter, id_element, list_element = "LoadBalancerNames", "LoadBalancerName", "LoadBalancerDescriptions"

    @staticmethod
    def describe(balancer):
        return {"VPCId": balancer.vpc, "Subnets": [NETWORK["subnetId"]], "Instances": [],
                "ListenerDescriptions": [{"Listener": {"Protocol": "TCP", "LoadBalancerPort": 443}}]}


@register
class Elb(Service):
    name = "elasticloadbalancing"
    writes = ("AddTags", "RemoveTags")

    def __init__(self, standin):
        super().__init__(standin)
        self._current, self._classic = Current(standin), Classic(standin)

    def version_of(self, call):
        return self._classic if call.params.get("Version") == Classic.version else self._current

    def parse(self, call):
        self._current.parse(call)

    def answer(self, call):
        return self.version_of(call).answer(call)

    def error_reply(self, call, error):
        return self.version_of(call).error_reply(call, error)

    def subject_of(self, call):
        """The load balancer that a write names, and the keys."""
        version = self.version_of(call)
        return version.named_by(call)[0], version.keys_of(call)
