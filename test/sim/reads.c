#include "ekstagd/base/text.h"
#include "sim/clock.h"
#include "sim/cloud.h"
#include "sim/promises.h"
#include "sim/services.h"

#include <string.h>
#include <time.h>

#define ARN "arn:aws:eks:eu-west-1:111122223333:x"

void answer_credentials(struct http_reply *reply)
{
    time_t expiry = (time_t)(clock_true_wall() + (chance(0.8) ? 3600 : between(20, 900)));
    char text[32];
    strftime(text, sizeof text, "%FT%TZ", gmtime(&expiry));
    buf_printf(&reply->body,
               "{\"AccessKeyId\":\"ASIASIMULATED\",\"SecretAccessKey\":\"secret\",\"Token\":\"%ld\","
               "\"Expiration\":\"%s\"}",
               (long)expiry, text);
}

static const char *comma(const struct buf *out)
{
    return strchr("[{", out->data[out->len - 1]) ? "" : ",";
}

static void put_map(struct buf *out, const char *name, const uint8_t *values, enum key first, enum key end)
{
    buf_printf(out, ",\"%s\":{", name);
    for (enum key key = first; key < end; key++)
        if (values[key - first])
            buf_printf(out, "%s\"%s\":\"%s\"", comma(out), key_name(key), value_name(key, values[key - first]));
    buf_putc(out, '}');
}

static void describe_nodegroup(const struct sim_group *group, struct buf *out)
{
    static const char *const statuses[] = {NULL, "CREATING", "ACTIVE", "DELETING"};
    buf_printf(out, "{\"nodegroup\":{\"clusterName\":\"prod\",\"nodegroupName\":\"%s\",\"nodegroupArn\":\"" ARN "\"",
               group->name);
    buf_printf(out, ",\"status\":\"%s\",\"taints\":[", statuses[group->life]);
    for (enum key key = KEY_TAINT; key < KEY_TAG; key++)
        if (group->sources[key])
            buf_printf(out, "%s{\"key\":\"%s\",\"value\":\"%s\",\"effect\":\"NO_SCHEDULE\"}", comma(out), key_name(key),
                       value_name(KEY_LABEL, group->sources[key]));
    buf_putc(out, ']');
    put_map(out, "labels", group->sources, KEY_LABEL, KEY_TAINT);
    put_map(out, "tags", group->sources + KEY_TAG, KEY_TAG, KEY_CLUSTER_TAG);
    if (group->things[0].exists && group->life != LIFE_CREATING)
        buf_printf(out, ",\"resources\":{\"autoScalingGroups\":[{\"name\":\"%s\"}]}", group->things[0].id);
    buf_puts(out, "}}");
}

/* A token is the index of the group to go on from. */
struct page {
    unsigned first, room, next;
};

static struct page page_open(const struct request *request, const char *parameter)
{
    const char *token = request_get(request, "%s", parameter);
    return (struct page){.first = token ? (unsigned)atoi(token) : 0, .room = cloud.page_size};
}

static bool page_takes(struct page *page, const struct sim_group *group)
{
    unsigned index = (unsigned)(group - cloud.groups);
    if (index < page->first || page->next)
        return false;
    if (page->room == 0)
        page->next = index;
    return page->room-- > 0;
}

static void list_nodegroups(const struct request *request, struct buf *out)
{
    struct page page = page_open(request, "nextToken");
    buf_puts(out, "{\"nodegroups\":[");
    EACH_GROUP (group)
        if (group->kind == SIM_MANAGED && group->life != LIFE_NONE && page_takes(&page, group))
            buf_printf(out, "%s\"%s\"", comma(out), group->name);
    buf_printf(out, page.next ? "],\"nextToken\":\"%u\"}" : "]}", page.next);
}

static void answer_eks(const struct request *request, struct http_reply *reply)
{
    struct buf *out = &reply->body;
    if (str_eq(request->path, "/clusters")) {
        buf_puts(out, "{\"clusters\":[\"prod\",\"staging\"]}");
    } else if (str_eq(request->path, "/clusters/prod")) {
        buf_puts(out, "{\"cluster\":{\"name\":\"prod\",\"arn\":\"" ARN "\"");
        put_map(out, "tags", cloud.cluster_tags, KEY_CLUSTER_TAG, KEY_PREFIXED_CLUSTER_TAG);
        buf_puts(out, "}}");
    } else if (str_eq(request->path, "/clusters/prod/node-groups")) {
        list_nodegroups(request, out);
    } else {
        EACH_GROUP (group)
            if (group->life != LIFE_NONE &&
                str_eq(str_after(request->path, "/clusters/prod/node-groups/"), group->name))
                describe_nodegroup(group, out);
        if (out->len == 0)
            request_refuse(request, reply, 404, "ResourceNotFoundException", "No node group found");
    }
}

static void put_tag(struct buf *out, const struct thing *thing, const char *key, const char *value, bool launch)
{
    bool is_asg = thing->type == THING_ASG;
    buf_puts(out, is_asg ? "<member><Key>" : "<item><key>");
    buf_puts(out, key);
    buf_puts(out, is_asg ? "</Key><Value>" : "</key><value>");
    buf_puts(out, value);
    buf_puts(out, !is_asg  ? "</value></item>"
                  : launch ? "</Value><PropagateAtLaunch>true</PropagateAtLaunch></member>"
                           : "</Value></member>");
}

static void put_tags(struct buf *out, const struct thing *thing)
{
    const struct tags *tags = thing_read(thing);
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (tags->values[key])
            put_tag(out, thing, key_name(key), value_name(key, tags->values[key]), tags->launch[key]);
    if (*tags->marker)
        put_tag(out, thing, MARKER_KEY, tags->marker, false);
    if (tags->paused)
        put_tag(out, thing, "ekstagd:pause", "true", false);
}

static void put_asg(struct buf *out, const struct thing *asg)
{
    buf_printf(out, "<member><AutoScalingGroupName>%s</AutoScalingGroupName><Tags>", asg->id);
    put_tag(out, asg, "kubernetes.io/cluster/prod", "owned", true);
    if (asg->group->kind == SIM_MANAGED) {
        put_tag(out, asg, "eks:cluster-name", "prod", true);
        put_tag(out, asg, "eks:nodegroup-name", asg->group->name, true);
    }
    put_tags(out, asg);
    buf_puts(out, "</Tags></member>");
}

static void describe_asgs(const struct request *request, struct buf *out)
{
    struct page page = page_open(request, "NextToken");
    bool all = !request_get(request, "AutoScalingGroupNames.member.1");
    buf_puts(out, "<DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult><AutoScalingGroups>");
    EACH_GROUP (group)
        if (group->things[0].exists && (all || request_lists(request, "AutoScalingGroupNames", group->things[0].id)) &&
            page_takes(&page, group))
            put_asg(out, &group->things[0]);
    buf_printf(out, page.next ? "</AutoScalingGroups><NextToken>%u</NextToken>" : "</AutoScalingGroups>", page.next);
    buf_puts(out, "</DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>");
}

static void put_instance(struct buf *out, const struct thing *instance)
{
    buf_printf(out,
               "<item><instancesSet><item><instanceId>%s</instanceId><blockDeviceMapping><item><ebs><volumeId>%s"
               "</volumeId><deleteOnTermination>true</deleteOnTermination></ebs></item></blockDeviceMapping><tagSet>",
               instance->id, instance[1].id);
    if (instance->group->kind == SIM_AUTO_MODE) {
        put_tag(out, instance, "eks:eks-cluster-name", "prod", false);
        put_tag(out, instance, "eks:kubernetes-node-pool-name", instance->group->name, false);
    } else {
        put_tag(out, instance, "aws:autoscaling:groupName", instance->group->things[0].id, false);
    }
    put_tags(out, instance);
    buf_puts(out, "</tagSet></item></instancesSet></item>");
}

static bool passes_filter(const struct request *request, const struct thing *thing)
{
    const char *name = request_get(request, "Filter.1.Name"), *value = NULL;
    bool is_instance = thing->type == THING_INSTANCE, in_pool = thing->group->kind == SIM_AUTO_MODE;
    if (str_eq(name, is_instance ? "instance-id" : "volume-id"))
        value = thing->id;
    else if (!is_instance && str_eq(name, "attachment.instance-id"))
        value = thing[-1].id;
    else if (str_eq(name, "tag:aws:autoscaling:groupName"))
        value = is_instance && !in_pool ? thing->group->things[0].id : NULL;
    else if (str_eq(name, "tag:eks:eks-cluster-name"))
        value = in_pool ? "prod" : NULL;
    else if (str_eq(name, "tag:eks:kubernetes-node-pool-name"))
        value = in_pool ? thing->group->name : NULL;
    else
        broken("needless call: a filter on %s", name);
    return value && request_lists(request, "Filter.1.Value", value);
}

static void describe_instances(const struct request *request, struct buf *out)
{
    struct page page = page_open(request, "NextToken");
    buf_puts(out, "<DescribeInstancesResponse><reservationSet>");
    EACH_GROUP (group) {
        bool asked = false, taken = false;
        EACH_THING (thing, group) {
            if (thing->type != THING_INSTANCE || !passes_filter(request, thing))
                continue;
            taken = asked ? taken : page_takes(&page, group);
            asked = true;
            if (taken)
                put_instance(out, thing);
        }
    }
    buf_printf(out, page.next ? "</reservationSet><nextToken>%u</nextToken>" : "</reservationSet>", page.next);
    buf_puts(out, "</DescribeInstancesResponse>");
}

static void describe_volumes(const struct request *request, struct buf *out)
{
    buf_puts(out, "<DescribeVolumesResponse><volumeSet>");
    EACH_GROUP (group) {
        EACH_THING (thing, group) {
            if (thing->type != THING_VOLUME || !passes_filter(request, thing))
                continue;
            buf_printf(out,
                       "<item><volumeId>%s</volumeId><attachmentSet><item><instanceId>%s</instanceId>"
                       "<deleteOnTermination>true</deleteOnTermination></item></attachmentSet><tagSet>",
                       thing->id, thing[-1].id);
            put_tags(out, thing);
            buf_puts(out, "</tagSet></item>");
        }
    }
    buf_puts(out, "</volumeSet></DescribeVolumesResponse>");
}

void answer_read(const struct request *request, struct http_reply *reply)
{
    const char *action = request_get(request, "Action");
    if (request->dialect == DIALECT_EKS)
        answer_eks(request, reply);
    else if (str_eq(action, "DescribeAutoScalingGroups"))
        describe_asgs(request, &reply->body);
    else if (str_eq(action, "DescribeInstances"))
        describe_instances(request, &reply->body);
    else if (str_eq(action, "DescribeVolumes"))
        describe_volumes(request, &reply->body);
    else
        broken("needless call: %s", action);
}
