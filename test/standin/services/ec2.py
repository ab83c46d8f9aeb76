"""EC2: listing instances, what is attached to them, snapshots and launch templates, and writing their tags."""

import re

from ..compute import Instance, Interface, LaunchTemplate, Snapshot, Volume
from ..ec2_documents import describe, describe_version
from ..instance_types import INSTANCE_TYPES
from ..paging import page, page_of_sorted
from ..query import QueryService, structures, to_xml, values
from ..service import register
from ..wire import AwsError, ProtocolViolation, Reply

MAX_FILTER_VALUES = 200
MAX_FILTER_VALUE_LENGTH = 255
MAX_IDS_IN_CALL = 1000
MAX_TAGS_ON_RESOURCE = 50
MAX_KEY_LENGTH = 128
MAX_VALUE_LENGTH = 256
PAGE_SIZES = {Instance: range(5, 1001), Volume: range(5, 501), Interface: range(5, 1001), LaunchTemplate: range(1, 201),
              Snapshot: range(5, 1001)}
NOT_FOUND = {"i": "InvalidInstanceID.NotFound", "vol": "InvalidVolume.NotFound", "snap": "InvalidSnapshot.NotFound",
             "eni": "InvalidNetworkInterfaceID.NotFound", "lt": "InvalidLaunchTemplateId.NotFound"}
MAX_INSTANCE_TYPES = 100
WILDCARD = re.compile(r"[*?\\]")
METADATA_KEY = re.compile(r"(?!(\.|\.\.|_index)$)[A-Za-z0-9+=.,_:@-]+")


def resources_of(call):
    """The ids that a write names."""
    return values(call.params, "ResourceId")


def tags_of(call):
    """The tags that a write names, each as a dict with Key and perhaps Value."""
    return structures(call.params, "Tag")


def _invalid(message):
    return ProtocolViolation("InvalidParameterValue", message)


def _xml(content):
    return to_xml(content, "item")


def render(region, resource):
    if resource.rendered is None or isinstance(resource, LaunchTemplate):
        resource.rendered = _xml(describe(region, resource))
    if resource.rendered_tags is None:
        tags = [{"key": key, "value": value} for key, value in resource.entries.items()]
        resource.rendered_tags = _xml({"tagSet": tags or None})
    return resource.rendered + resource.rendered_tags


def _wildcards(value):
    parts = re.findall(r"\\.|.", value, re.DOTALL)
    return "".join({"*": ".*", "?": "."}.get(part) or re.escape(part[-1]) for part in parts)


def _look_up(index, wanted):
    """What `index` holds under the keys that match a filter's values."""
    if not WILDCARD.search("".join(wanted)):
        return [index[value] for value in wanted if value in index]
    matches = re.compile("|".join(map(_wildcards, wanted)), re.DOTALL).fullmatch
    return [found for key, found in index.items() if matches(key)]


def _filter_ids(compute, kind, members):
    """The ids that pass one filter. Some may be of another kind."""
    name, wanted = members.get("Name", ""), values(members, "Value")
    if not wanted or any(len(value) > MAX_FILTER_VALUE_LENGTH for value in wanted):
        raise _invalid(f"A filter takes values of at most {MAX_FILTER_VALUE_LENGTH} characters")
    if name == "tag-key":
        by_key = {key: by_value for (each, key), by_value in compute.tagged.items() if each is kind}
        return set().union(*(ids for by_value in _look_up(by_key, wanted) for ids in by_value.values()))
    if name.startswith("tag:"):
        return set().union(*_look_up(compute.tagged.get((kind, name.removeprefix("tag:")), {}), wanted))
    if name == kind.id_filter:
        return {resource.id for resource in _look_up(compute.resources, wanted)}
    if name == "attachment.instance-id" and kind in (Volume, Interface):
        return {attachment.id for resource in _look_up(compute.resources, wanted) if isinstance(resource, Instance)
                for attachment in resource.attachments}
    if name == "launch-template-name" and kind is LaunchTemplate:
        return set(_look_up({template.name: template.id for template in compute.all(kind)}, wanted))
    raise _invalid(f"The filter '{name}' is invalid")


def _check_known(compute, ids):
    for each in ids:
        if each not in compute.resources:
            raise AwsError(NOT_FOUND[each.partition("-")[0]], f"The ID '{each}' does not exist")


def _check_tag(tag):
    key, value = tag.get("Key", ""), tag.get("Value", "")
    if not 1 <= len(key) <= MAX_KEY_LENGTH or len(value) > MAX_VALUE_LENGTH:
        raise _invalid(f"A key has 1 to {MAX_KEY_LENGTH} characters, and a value at most {MAX_VALUE_LENGTH}")
    if key.lower().startswith("aws:"):
        raise _invalid("Tag keys starting with 'aws:' are reserved for internal use")


def _check_fit(resource, keys):
    if sum(not key.startswith("aws:") for key in resource.entries.keys() | keys) > MAX_TAGS_ON_RESOURCE:
        raise AwsError("TagLimitExceeded", f"The maximum number of Tags for '{resource.id}' has been reached.")
    if isinstance(resource, Instance) and resource.metadata_tags:
        for key in keys:
            if not METADATA_KEY.fullmatch(key):
                raise AwsError("InvalidParameterValue", f"'{key}' is not a valid tag key for instance metadata")


@register
class Ec2(QueryService):
    name = "ec2"
    version = "2016-11-15"
    namespace = "http://ec2.amazonaws.com/doc/2016-11-15/"
    writes = ("CreateTags", "DeleteTags")
    bad_key_code = "AuthFailure"
    bad_signature_code = "AuthFailure"
    expired_token_code = "RequestExpired"
    honours_dry_run = True  # one emulator does not

    def reply(self, call, result=None):
        root = f"{call.action}Response"
        return self._xml_reply(call, f'{root} xmlns="{self.namespace}"', root, {"requestId": call.request_id, **result})

    def error_reply(self, call, error):
        content = {"Errors": {"Error": {"Code": error.code, "Message": error.message}}, "RequestID": call.request_id}
        return self._xml_reply(call, "Response", "Response", content, error.status)

    def on_describe_instances(self, call):
        instances, token = self._list(call, Instance)
        reservations = [{"reservationId": f"r-0{start:016x}", "ownerId": call.account, "groupSet": [],
                         "instancesSet": instances[start:start + 2]} for start in range(0, len(instances), 2)]
        return self.reply(call, {"reservationSet": reservations, "nextToken": token})

    def on_describe_volumes(self, call):
        return self._listing(call, "volumeSet", Volume)

    def on_describe_snapshots(self, call):
        if "IncludeManagedResources" in call.params:
            raise ProtocolViolation("UnknownParameter", "The parameter IncludeManagedResources is not recognized")
        return self._listing(call, "snapshotSet", Snapshot)

    def on_describe_network_interfaces(self, call):
        return self._listing(call, "networkInterfaceSet", Interface)

    def on_describe_launch_templates(self, call):
        return self._listing(call, "launchTemplates", LaunchTemplate)

    def on_describe_launch_template_versions(self, call):
        template, versions = self._template(call), []
        for version in values(call.params, "LaunchTemplateVersion") or sorted(template.versions, reverse=True):
            number = template.resolve(version)
            if not number:
                raise AwsError("InvalidLaunchTemplateId.VersionNotFound",
                               f"Could not find launch template version {version} for template {template.id}.")
            versions.append(describe_version(self.region(call), template, number))
        return self.reply(call, {"launchTemplateVersionSet": versions})

    def on_describe_instance_types(self, call):
        names = values(call.params, "InstanceType")
        if not 1 <= len(names) <= MAX_INSTANCE_TYPES:
            raise _invalid(f"A call takes 1 to {MAX_INSTANCE_TYPES} instance types")
        if unknown := [name for name in names if name not in INSTANCE_TYPES]:
            raise AwsError("InvalidInstanceType",
                           f"The following supplied instance types do not exist: [{', '.join(unknown)}]")
        names, token = page(names, call.params.get("NextToken"), self.standin.limit_page(MAX_INSTANCE_TYPES),
                            ProtocolViolation("InvalidPaginationToken", "The token is not valid"))
        return self.reply(call, {"nextToken": token, "instanceTypeSet": [
            {"instanceType": name, "vCpuInfo": {"defaultVCpus": 2}, **INSTANCE_TYPES[name]} for name in names]})

    def on_create_tags(self, call):
        resources, tags = self._write(call)
        if any("Value" not in tag for tag in tags):
            raise ProtocolViolation("MissingParameter", "The request must contain the parameter Value")
        self._end_dry_run(call)
        for resource in resources:
            _check_fit(resource, {tag["Key"] for tag in tags})
        for resource in resources:
            resource.set_tags({tag["Key"]: tag["Value"] for tag in tags})
        return self.reply(call, {"return": True})

    def on_delete_tags(self, call):
        resources, tags = self._write(call)
        self._end_dry_run(call)
        for resource in resources:
            resource.delete_tags(*(tag["Key"] for tag in tags
                                   if "Value" not in tag or tag["Value"] == resource.entries.get(tag["Key"])))
        return self.reply(call, {"return": True})

    def _end_dry_run(self, call):
        if call.params.get("DryRun") == "true" and self.honours_dry_run:
            raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)

    def _listing(self, call, element, kind):
        items, token = self._list(call, kind)
        return self.reply(call, {element: items, "nextToken": token})

    def _list(self, call, kind):
        region, params = self.region(call), call.params
        size = int(params.get("MaxResults", PAGE_SIZES[kind][-1]))
        if size not in PAGE_SIZES[kind]:
            raise _invalid(f"Value ( {size} ) for parameter maxResults is invalid")
        filters = structures(params, "Filter")
        if sum(len(values(members, "Value")) for members in filters) > MAX_FILTER_VALUES:
            raise ProtocolViolation("FilterLimitExceeded", f"A call takes at most {MAX_FILTER_VALUES} filter values")
        known = region.compute.resources
        passing = [_filter_ids(region.compute, kind, members) for members in filters]
        if kind is LaunchTemplate and (named := values(params, "LaunchTemplateId")):
            _check_known(region.compute, named)
            passing.append(set(named))
        shows_managed = params.get("IncludeManagedResources") == "true"
        hides_public = kind is Snapshot and values(params, "Owner") == ["self"]

        def is_shown(each):
            found = known.get(each)
            return (isinstance(found, kind) and (shows_managed or not found.managed)
                    and not (hides_public and found.public))

        ids, token = page_of_sorted(sorted(set.intersection(*passing)) if passing else region.compute.ids[kind],
                                    params.get("NextToken"), self.standin.limit_page(size),
                                    ProtocolViolation("InvalidPaginationToken", "The token is not valid"), is_shown)
        return [render(region, known[each]) for each in ids], token

    def _template(self, call):
        wanted_id, wanted_name = call.params.get("LaunchTemplateId"), call.params.get("LaunchTemplateName")
        if (wanted_id is None) == (wanted_name is None):
            raise ProtocolViolation("InvalidParameterCombination", "Name a launch template by its id or by its name")
        for template in self.region(call).compute.all(LaunchTemplate):
            if template.id == wanted_id or template.name == wanted_name:
                return template
        raise AwsError(NOT_FOUND["lt"] if wanted_id else "InvalidLaunchTemplateName.NotFoundException",
                       f"The specified launch template, {wanted_id or wanted_name}, does not exist.")

    def _write(self, call):
        ids, tags, compute = resources_of(call), tags_of(call), self.region(call).compute
        if not 1 <= len(ids) <= MAX_IDS_IN_CALL:
            raise _invalid(f"A call takes 1 to {MAX_IDS_IN_CALL} resources")
        if not tags:
            raise ProtocolViolation("MissingParameter", "No tag was named. A real DeleteTags would remove every tag")
        for tag in tags:
            _check_tag(tag)
        _check_known(compute, ids)
        return [compute.resources[each] for each in ids], tags

    @staticmethod
    def _xml_reply(call, opening, root, content, status=200):
        body = f'<?xml version="1.0" encoding="UTF-8"?>\n<{opening}>\n'.encode() + _xml(content) + f"</{root}>".encode()
        return Reply(body, status, "text/xml;charset=UTF-8", {"x-amzn-RequestId": call.request_id})
