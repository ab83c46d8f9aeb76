/* The events here are written with ' for ". */
#include "ekstagd/base/text.h"
#include "ekstagd/queue/message.h"
#include "support/aws_checks.h"

#include <jansson.h>

#define HOME "999988887777"
#define PLACE "'account':'111122223333','region':'eu-west-1'"
#define ARN(service, path) "arn:aws:" service ":eu-west-1:111122223333:" path
#define EVENT(source, type, detail, resources)                                                                         \
    "{" PLACE ",'source':'aws." source "','detail-type':'" type "','resources':[" resources "],'detail':{" detail "}}"
#define CALL(service, name, rest)                                                                                      \
    EVENT(service, "AWS API Call via CloudTrail",                                                                      \
          "'eventSource':'" service ".amazonaws.com','eventName':'" name "'," rest, "")
#define ASKED(service, name, request) CALL(service, name, "'requestParameters':{" request "},'responseElements':null")
#define TAG_CHANGE(arn) EVENT("tag", "Tag Change on Resource", "'tags':{'key':'v'}", "'" arn "'")
#define STATE(id, state)                                                                                               \
    EVENT("ec2", "EC2 Instance State-change Notification", "'instance-id':'" id "','state':'" state "'", "")
#define UPDATE ASKED("eks", "UpdateNodegroupConfig", "'name':'prod','nodegroupName':'gpu'")
#define BALANCER ARN("elasticloadbalancing", "loadbalancer/app/web/50dc")

static char *quoted(const char *text)
{
    char *json = xstrdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

static void expect_of_json(const char *json, const char *expected)
{
    static const char *const verbs[] = {"made", "changed", "tagged", "deleted"};
    CLEANUP(message_done) struct message message = {0};
    CLEANUP(buf_done) struct buf found = {0};
    enum message_outcome outcome = message_parse(&message, json, HOME);
    buf_puts(&found, outcome == MESSAGE_ACCEPTED ? verbs[message.verb] : message_outcome_name(outcome));
    VEC_EACH (each, &message.subjects)
        buf_printf(&found, " %s%s:%s%s%s", aws_service(each->service)->host, each->service == SERVICE_ELB_V2 ? "2" : "",
                   each->cluster ? each->cluster : "", each->cluster ? "/" : "", each->name ? each->name : "");
    if (outcome == MESSAGE_ACCEPTED)
        VEC_EACH (tag, &message.tags)
            buf_printf(&found, " %s%s=%s", message.has_all_tags ? "all:" : "", tag->key, tag->value);
    if (!str_eq(found.data, expected))
        fail_msg("%.400s\ngave: %.400s\nwanted: %s", json, found.data, expected);
}

static void expect(const char *event, const char *expected)
{
    AUTO_FREE char *json = quoted(event);
    expect_of_json(json, expected);
}

static void calls_of_eks(UNUSED void **state)
{
    expect(UPDATE, "changed eks:prod/gpu");
    expect(ASKED("eks", "CreateNodegroup", "'clusterName':'prod','nodegroupName':'gpu'"), "made eks:prod/gpu");
    expect(ASKED("eks", "DeleteNodegroup", "'Name':'prod','NodegroupName':'gpu'"), "deleted eks:prod/gpu");
    expect(CALL("eks", "CreateNodegroup",
                "'requestParameters':null,'responseElements':{'nodegroup':{'clusterName':'a','nodegroupName':'b'}}"),
           "made eks:a/b");
    expect(ASKED("eks", "CreateCluster", "'name':'prod'"), "made eks:prod/");
    expect(ASKED("eks", "UpdateClusterVersion", "'clusterName':'prod'"), "changed eks:prod/");
    expect(ASKED("eks", "DeleteCluster", "'name':'prod'"), "deleted eks:prod/");
    expect(ASKED("eks", "TagResource",
                 "'resourceArn':'arn%3Aaws%3Aeks%3Aeu-west-1%3A111122223333%3Anodegroup%2Fprod%2fgpu%2F1a',"
                 "'tags':{'team':'ml'}"),
           "tagged eks:prod/gpu team=ml");
    expect(ASKED("eks", "UntagResource", "'resourceArn':'" ARN("eks", "cluster/prod") "','tagKeys':'team'"),
           "tagged eks:prod/");
    expect(ASKED("eks", "TagResource", "'resourceArn':'" ARN("eks", "addon/prod/coredns/1a") "'"), "ignored");
}

static void calls_of_auto_scaling(UNUSED void **state)
{
    expect(ASKED("autoscaling", "CreateAutoScalingGroup",
                 "'autoScalingGroupName':'my group','tags':[{'key':'eks:cluster-name','value':'prod'}]"),
           "made autoscaling:my group eks:cluster-name=prod");
    expect(ASKED("autoscaling", "CreateOrUpdateTags",
                 "'tags':[{'resourceId':'a','key':'k','value':'v'},{'ResourceId':'b','Key':'l','Value':''}]"),
           "tagged autoscaling:a autoscaling:b k=v l=");
    expect(ASKED("autoscaling", "DeleteTags", "'tags':{'resourceId':'a','key':'k'}"), "tagged autoscaling:a k=");
    expect(EVENT("autoscaling", "EC2 Instance Launch Successful", "'AutoScalingGroupName':'a','EC2InstanceId':'i-0a'",
                 "'" ARN("ec2", "instance/i-0a") "'"),
           "made ec2:i-0a aws:autoscaling:groupName=a");
}

static void events_of_ec2(UNUSED void **state)
{
    expect(STATE("i-0a", "pending"), "made ec2:i-0a");
    expect(STATE("i-0a", "running"), "made ec2:i-0a");
    expect(STATE("i-0a", "terminated"), "ignored");
    expect(CALL("ec2", "RunInstances",
                "'responseElements':{'instancesSet':{'items':[{'instanceId':'i-1',"
                "'tagSet':{'items':[{'key':'k','value':'v'}]}},{'instanceId':'i-2'}]}}"),
           "made ec2:i-1 ec2:i-2 k=v");
    expect(CALL("ec2", "CreateVolume", "'responseElements':{'volumeId':'vol-1'}"), "made ec2:vol-1");
    expect(ASKED("ec2", "DeleteTags",
                 "'resourcesSet':{'items':[{'resourceId':'i-1'},{'resourceId':'eni-2'}]},"
                 "'tagSet':{'items':[{'key':'k'}]}"),
           "tagged ec2:i-1 ec2:eni-2 k=");
    expect(EVENT("ec2", "EBS Volume Notification", "'event':'createVolume','result':'available'",
                 "'" ARN("ec2", "volume/vol-1") "'"),
           "made ec2:vol-1");
    expect(EVENT("ec2", "EBS Volume Notification", "'event':'createVolume','result':'failed'",
                 "'" ARN("ec2", "volume/vol-1") "'"),
           "ignored");
    expect(EVENT("ec2", "EBS Snapshot Notification",
                 "'event':'createSnapshot','snapshot_id':'arn:aws:ec2::us-west-2:snapshot/snap-1','source':'x'", ""),
           "made ec2:snap-1");
}

static void calls_of_load_balancing(UNUSED void **state)
{
    expect(CALL("elasticloadbalancing", "CreateLoadBalancer",
                "'responseElements':{'loadBalancers':[{'loadBalancerArn':'" BALANCER "'}]}"),
           "made elasticloadbalancing2:" BALANCER);
    expect(ASKED("elasticloadbalancing", "CreateLoadBalancer", "'loadBalancerName':'a1'"),
           "made elasticloadbalancing:a1");
    expect(ASKED("elasticloadbalancing", "RemoveTags", "'resourceArns':['" BALANCER "']"),
           "tagged elasticloadbalancing2:" BALANCER);
    expect(ASKED("elasticloadbalancing", "AddTags", "'loadBalancerNames':['a1']"), "tagged elasticloadbalancing:a1");
}

static void tag_changes_go_by_their_arn(UNUSED void **state)
{
    expect(TAG_CHANGE(ARN("ec2", "instance/i-1")), "tagged ec2:i-1 all:key=v");
    expect(TAG_CHANGE(ARN("eks", "nodegroup/prod/gpu/1a")), "tagged eks:prod/gpu all:key=v");
    expect(TAG_CHANGE(ARN("autoscaling", "autoScalingGroup:1a:autoScalingGroupName/a/b%2F")),
           "tagged autoscaling:a/b%2F all:key=v");
    expect(TAG_CHANGE(ARN("elasticloadbalancing", "loadbalancer/a1")), "tagged elasticloadbalancing:a1 all:key=v");
    expect(TAG_CHANGE(ARN("logs", "log-group:/aws/eks/a/cluster")),
           "tagged logs:" ARN("logs", "log-group:/aws/eks/a/cluster") " all:key=v");
    expect(TAG_CHANGE(ARN("elasticloadbalancing", "targetgroup/a/1")), "ignored");
    expect(TAG_CHANGE("arn:aws:s3:::bucket"), "ignored");
    expect(TAG_CHANGE("arn:aws:elasticloadbalancing:eu-west-1:444455556666:loadbalancer/app/web/50dc"), "ignored");
}

static void the_source_counts_as_well_as_the_name(UNUSED void **state)
{
    expect(ASKED("ecs", "CreateCluster", "'clusterName':'prod'"), "ignored");
    expect(ASKED("eks", "DescribeNodegroup", "'name':'prod','nodegroupName':'gpu'"), "ignored");
    expect(ASKED("eks", "Create", "'name':'prod'"), "ignored");
}

static void failed_calls_and_our_own_say_nothing(UNUSED void **state)
{
    expect(CALL("eks", "CreateCluster", "'errorCode':'AccessDenied','requestParameters':{'name':'a'}"), "ignored");
    expect(CALL("autoscaling", "DeleteTags", "'userAgent':'ekstagd/0.1.0'"), "own");
    expect(CALL("eks", "CreateCluster", "'userAgent':'not-ekstagd/1','requestParameters':{'name':'a'}"), "made eks:a/");
}

static void a_name_that_aws_could_not_have_is_not_passed_on(UNUSED void **state)
{
    expect(STATE("i-*", "running"), "invalid");
    expect(ASKED("eks", "CreateCluster", "'name':'../x'"), "invalid");
    expect(ASKED("eks", "CreateNodegroup", "'nodegroupName':'gpu'"), "invalid");
    expect(ASKED("eks", "CreateNodegroup", "'name':'prod'"), "invalid");
    expect(ASKED("eks", "CreateNodegroup", "'name':'prod','nodegroupName':7"), "invalid");
    expect(ASKED("autoscaling", "CreateAutoScalingGroup", "'autoScalingGroupName':'a\\nb'"), "invalid");
    expect(CALL("ec2", "CreateTags", "'requestParameters':null"), "invalid");
}

static void what_is_no_event_is_invalid(UNUSED void **state)
{
    static const char *const bodies[] = {"", "hello", "[]", "{}", "{'detail':7}", "{'Message':'hello'}"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        expect(bodies[i], "invalid");
}

static void expect_place(const char *envelope, const char *detail, const char *account, const char *region)
{
    AUTO_FREE char *event = xasprintf("{%s'source':'aws.ec2','detail':{%s'state':'running','instance-id':'i-1'}}",
                                      envelope, detail),
                   *json = quoted(event);
    CLEANUP(message_done) struct message message = {0};
    assert_int_equal(message_parse(&message, json, HOME), account ? MESSAGE_ACCEPTED : MESSAGE_INVALID);
    assert_true(str_eq(message.account, account) && str_eq(message.region, region));
}

static void the_envelope_gives_the_place(UNUSED void **state)
{
    const char *other = "'recipientAccountId':'444455556666','awsRegion':'us-east-2',";
    expect_place(PLACE ",", other, "111122223333", "eu-west-1");
    expect_place("", other, "444455556666", "us-east-2");
    expect_place("'region':'eu-west-1',", "", HOME, "eu-west-1");
    expect_place("", "", NULL, NULL);
    expect_place("'region':'a.example',", "", NULL, NULL);
    expect_place("'region':'eu-west-1','account':'*',", "", NULL, NULL);
}

static char *through_sns(const char *body)
{
    json_auto_t *envelope = json_pack("{s:s, s:s}", "Type", "Notification", "Message", body);
    struct buf text = {0};
    buf_reserve(&text, 4096);
    text.data[json_dumpb(envelope, text.data, 4096, 0)] = '\0';
    return text.data;
}

static void one_envelope_of_sns_is_unwrapped(UNUSED void **state)
{
    AUTO_FREE char *event = quoted(UPDATE), *once = through_sns(event), *twice = through_sns(once);
    expect_of_json(once, "changed eks:prod/gpu");
    expect_of_json(twice, "invalid");
}

static void the_limits_are_exact(UNUSED void **state)
{
    CLEANUP(buf_done) struct buf body = {0}, items = {0};
    buf_printf(&body, "%-*s", (int)MESSAGE_SIZE_LIMIT, UPDATE);
    expect(body.data, "changed eks:prod/gpu");
    buf_putc(&body, ' ');
    expect(body.data, "invalid");

    for (int count = 1; count <= MESSAGE_SUBJECT_LIMIT + 1; count++) {
        buf_printf(&items, "%s{'resourceId':'g%d','key':'k%d'}", count > 1 ? "," : "", count, count);
        if (count < MESSAGE_SUBJECT_LIMIT)
            continue;
        AUTO_FREE char *event = xasprintf(ASKED("autoscaling", "DeleteTags", "'tags':[%s]"), items.data);
        AUTO_FREE char *json = quoted(event);
        CLEANUP(message_done) struct message message = {0};
        assert_int_equal(message_parse(&message, json, HOME),
                         count == MESSAGE_SUBJECT_LIMIT ? MESSAGE_ACCEPTED : MESSAGE_INVALID);
        assert_int_equal(message.tags.len, MESSAGE_TAG_LIMIT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_of_eks),
        cmocka_unit_test(calls_of_auto_scaling),
        cmocka_unit_test(events_of_ec2),
        cmocka_unit_test(calls_of_load_balancing),
        cmocka_unit_test(tag_changes_go_by_their_arn),
        cmocka_unit_test(the_source_counts_as_well_as_the_name),
        cmocka_unit_test(failed_calls_and_our_own_say_nothing),
        cmocka_unit_test(a_name_that_aws_could_not_have_is_not_passed_on),
        cmocka_unit_test(what_is_no_event_is_invalid),
        cmocka_unit_test(the_envelope_gives_the_place),
        cmocka_unit_test(one_envelope_of_sns_is_unwrapped),
        cmocka_unit_test(the_limits_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
