"""When AWS fails, a read that failed causes no write, and everything else is still done."""

import re

import pytest

from harness import MARKER, added_tags, marked, marker_value, written_keys
from standin import faults

TAGS = {"tags": True}
BEFORE = marked({"team": "old", "stale": "1"})
AFTER = marked({"team": "data"})

BAD_REPLIES = {
    "reset": faults.reset(),
    "503": faults.server_error(),
    "cut off": faults.cut_off(),
    "half a document": faults.edited_body(lambda body: body[:len(body) // 2]),
    "empty body": faults.wrong_body(""),
    "empty object": faults.wrong_body("{}", content_type="application/json"),
    "HTML": faults.wrong_body("<html><body>Please sign in</body></html>"),
}
each_bad_reply = pytest.mark.parametrize("fault", BAD_REPLIES.values(), ids=BAD_REPLIES.keys())


def drifted(aws, name, cluster="prod"):
    """A group that a good pass takes from BEFORE to AFTER, and that a misread as empty would strip."""
    group = aws.add_nodegroup(cluster, name, tags={"team": "data"})
    group.asg.set_tags(BEFORE)
    return group


def about(**params):
    return lambda call: call.params.items() >= params.items()


def writes_to(group):
    return about(**{"Tags.member.1.ResourceId": group.asg.name})


def assert_only_this_group_fails(aws, ekstagd, fault):
    broken, other = drifted(aws, "broken"), drifted(aws, "other")
    aws.inject(fault, action="DescribeNodegroup", when=about(nodegroup="broken"))
    report = ekstagd.apply(defaults=TAGS, status=1)
    assert [error["group"] for error in report["errors"]] == ["broken"]
    assert (added_tags(broken), added_tags(other)) == (BEFORE, AFTER)


@each_bad_reply
def test_a_node_group_that_cannot_be_read_is_left_alone(aws, ekstagd, fault):
    assert_only_this_group_fails(aws, ekstagd, fault)


@pytest.mark.parametrize("wrong", [b'"tags": []', b'"tags": "none"', b'"tags": {"team": 7}'])
def test_a_member_of_the_wrong_type_is_not_taken_for_empty(aws, ekstagd, wrong):
    assert_only_this_group_fails(aws, ekstagd, faults.edited_body(
        lambda body: body.replace(b'"tags": {"team": "data"}', wrong)))


@each_bad_reply
def test_a_cluster_that_cannot_be_listed_costs_no_other(aws, ekstagd, fault):
    broken, other = drifted(aws, "web", "broken"), drifted(aws, "web")
    aws.inject(fault, when=about(cluster="broken"))
    report = ekstagd.apply(clusters=["broken", "prod"], defaults=TAGS, status=1)
    assert {error["cluster"] for error in report["errors"]} == {"broken"}
    assert (added_tags(broken), added_tags(other)) == (BEFORE, AFTER)


@each_bad_reply
def test_tags_that_cannot_be_read_are_not_written(aws, ekstagd, fault):
    drifted(aws, "web")
    aws.inject(fault, action="DescribeAutoScalingGroups")
    assert ekstagd.apply(defaults=TAGS, status=1)["errors"]
    assert aws.writes() == []


@pytest.mark.parametrize("action", ["ListClusters", "ListNodegroups"])
def test_an_empty_object_is_not_an_empty_list(aws, ekstagd, action):
    drifted(aws, "web")
    aws.inject(BAD_REPLIES["empty object"], action=action)
    assert ekstagd.plan(clusters=["*"], defaults=TAGS, status=1)["errors"]


def test_half_a_listing_is_no_listing(aws, ekstagd):
    for name in "abc":
        drifted(aws, name)
    aws.page_size = 2
    aws.inject(faults.error("AccessDenied"), action="DescribeAutoScalingGroups", nth=2)
    assert ekstagd.apply(defaults=TAGS, status=1)["errors"]
    assert aws.writes() == []


def test_a_listing_that_repeats_its_token_ends_in_an_error(aws, ekstagd):
    drifted(aws, "web")
    aws.inject(faults.edited_body(lambda body: re.sub(rb'"nextToken": null', b'"nextToken": "+/AAAA="', body)),
               action="ListNodegroups")
    assert ekstagd.plan(defaults=TAGS, status=1)["errors"]


@pytest.mark.parametrize("service, action, code", [
    ("eks", "ListClusters", "AccessDeniedException"),
    ("eks", "ListNodegroups", "AccessDeniedException"),
    ("eks", "DescribeNodegroup", "AccessDeniedException"),
    ("autoscaling", "DescribeAutoScalingGroups", "AccessDenied"),
    ("autoscaling", "CreateOrUpdateTags", "AccessDenied"),
    ("autoscaling", "DeleteTags", "AccessDenied")])
def test_a_denial_names_the_action_to_grant(aws, ekstagd, service, action, code):
    drifted(aws, "web")
    aws.inject(faults.error(code, "Not authorized"), action=action)
    result = ekstagd.run("apply", "-c", ekstagd.config(clusters=["*"], defaults=TAGS), status=1)
    assert f"{service}:{action}" in result.stderr and code in result.stderr


def test_an_error_in_json_has_the_code_and_the_request_id(aws, ekstagd):
    drifted(aws, "web")
    aws.inject(faults.error("AccessDeniedException"), action="DescribeNodegroup")
    [error] = ekstagd.plan(defaults=TAGS, status=1)["errors"]
    [call] = aws.calls_to("DescribeNodegroup")
    assert (error["code"], error["request_id"]) == ("AccessDeniedException", call.request_id)


@pytest.mark.parametrize("action, fault", [
    pytest.param("ListNodegroups", faults.error("TooManyRequestsException"), id="TooManyRequestsException"),
    pytest.param("DescribeNodegroup", faults.error("ServerException"), id="ServerException"),
    pytest.param("DescribeNodegroup", faults.cut_off(), id="cut off"),
    pytest.param("DescribeAutoScalingGroups", faults.error("Throttling"), id="Throttling"),
    pytest.param("DescribeAutoScalingGroups", faults.server_error(502), id="502"),
    pytest.param("CreateOrUpdateTags", faults.error("ResourceContention"), id="ResourceContention"),
    pytest.param("CreateOrUpdateTags", faults.lost_reply(), id="lost reply"),
    pytest.param("CreateOrUpdateTags", faults.partial_write(1), id="partial write"),
    pytest.param("DeleteTags", faults.error("ResourceInUse"), id="ResourceInUse"),
    pytest.param("DeleteTags", faults.reset(), id="reset")])
def test_a_passing_failure_is_retried(aws, ekstagd, action, fault):
    group = drifted(aws, "web")
    rule = aws.inject(fault, action=action, times=1)
    ekstagd.apply(defaults=TAGS)
    assert rule.hits == 1
    assert added_tags(group) == AFTER


def test_a_node_group_that_vanishes_mid_pass_is_no_error(aws, ekstagd):
    vanishing, other = drifted(aws, "vanishing"), drifted(aws, "other")
    aws.inject(faults.before(lambda call: aws.region().delete_nodegroup(vanishing)),
               when=about(nodegroup="vanishing"), times=1)
    assert ekstagd.apply(defaults=TAGS)["errors"] == []
    assert added_tags(other) == AFTER


@pytest.mark.parametrize("fault", [faults.error("AccessDenied"), BAD_REPLIES["HTML"]], ids=["denied", "HTML"])
def test_a_failed_write_is_not_reported_as_done_and_costs_no_other_group(aws, ekstagd, fault):
    broken, other = drifted(aws, "broken"), drifted(aws, "other")
    aws.inject(fault, when=writes_to(broken))
    report = ekstagd.apply(defaults=TAGS, status=1)
    assert {change["group"] for change in report["changes"]} == {"other"}
    assert {error["group"] for error in report["errors"]} == {"broken"}
    assert (added_tags(broken), added_tags(other)) == (BEFORE, AFTER)


def test_a_refused_tag_is_found_and_costs_no_other(aws, ekstagd):
    good = {f"key-{number}": "1" for number in range(8)}
    group = aws.add_nodegroup("prod", "web", tags={**good, "key-3-bad": "1"})
    aws.inject(faults.error("ValidationError", "The tag is not valid"), action="CreateOrUpdateTags",
               when=lambda call: "key-3-bad" in written_keys(call))
    report = ekstagd.apply(defaults=TAGS, status=1)
    assert [(skip["key"], skip["reason"]) for skip in report["skipped"]] == [("key-3-bad", "refused")]
    assert {change["key"] for change in report["changes"]} == good.keys()
    assert added_tags(group) == marked(good)
    assert written_keys(aws.writes()[1]) == [MARKER]


@pytest.mark.parametrize("applied", [0, 1, 5])
@pytest.mark.parametrize("failing_call", [1, 2])
def test_a_write_that_breaks_off_leaves_no_orphan(aws, ekstagd, failing_call, applied):
    group = aws.add_nodegroup("prod", "web", tags={f"key-{number}": "1" for number in range(40)})
    denial = aws.inject(faults.error("AccessDenied"), action="CreateOrUpdateTags",
                        when=lambda call: len(aws.writes()) > failing_call)
    aws.inject(faults.partial_write(applied), action="CreateOrUpdateTags", nth=failing_call, times=1)
    ekstagd.apply(defaults=TAGS, status=1)
    left = added_tags(group)
    assert all(marker_value([key])[2:] in left[MARKER] for key in left.keys() - {MARKER})

    denial.clear()
    ekstagd.apply("--propagate", "none")
    assert added_tags(group) == {}
