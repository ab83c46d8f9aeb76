"""CloudWatch Logs: the tags of log groups."""

from ..json_protocol import JsonService
from ..service import register
from ..tagged import MAX_TAGS_ON_RESOURCE, Tagged, is_plain
from ..wire import AwsError, ProtocolViolation

MAX_KEY_LENGTH = 128
MAX_VALUE_LENGTH = 256


class LogGroups(dict):
    """By ARN."""


class LogGroup(Tagged):
    def __init__(self, region, name, tags=None):
        arn = region.arn("logs", f"log-group:{name}")
        super().__init__(region, region.state(LogGroups), arn, arn, tags)


def _invalid(message):
    return ProtocolViolation("InvalidParameterException", message)


def _check_tags(tags):
    if not 1 <= len(tags) <= MAX_TAGS_ON_RESOURCE:
        raise _invalid(f"A call takes 1 to {MAX_TAGS_ON_RESOURCE} tags")
    for key, value in tags.items():
        if not 1 <= len(key) <= MAX_KEY_LENGTH or len(value) > MAX_VALUE_LENGTH or key.lower().startswith("aws:"):
            raise _invalid(f"A key has 1 to {MAX_KEY_LENGTH} characters, and a value at most {MAX_VALUE_LENGTH}")
        if not is_plain(key + value):
            raise _invalid("Member must satisfy regular expression pattern: ^([\\p{L}\\p{Z}\\p{N}_.:/=+\\-@]*)$")


@register
class Logs(JsonService):
    name = "logs"
    target = "Logs_20140328"
    writes = ("TagResource", "UntagResource")

    def on_list_tags_for_resource(self, call):
        return self.reply(call, {"tags": self._group(call).tags()})

    def on_tag_resource(self, call):
        _check_tags(call.params["tags"])
        group = self._group(call)
        if not group.has_room_for(call.params["tags"].keys()):
            raise AwsError("TooManyTagsException", "A resource can have no more than 50 tags.")
        group.set_tags(call.params["tags"])
        return self.reply(call)

    def on_untag_resource(self, call):
        _check_tags(dict.fromkeys(call.params["tagKeys"], ""))
        self._group(call).delete_tags(*call.params["tagKeys"])
        return self.reply(call)

    def subject_of(self, call):
        """The log group that a write names, and the keys."""
        return self._group(call), list(call.params.get("tags") or call.params["tagKeys"])

    def _group(self, call):
        arn = call.params["resourceArn"]
        if not arn.startswith(self.region(call).arn("logs", "log-group:")) or arn.endswith(":*"):
            raise ProtocolViolation("ValidationException", "Invalid resourceArn")
        group = self.region(call).state(LogGroups).get(arn)
        if not group:
            raise AwsError("ResourceNotFoundException", "The specified resource does not exist.")
        return group
