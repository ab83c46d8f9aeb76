#include "ekstagd/queue/message.h"

#include "ekstagd/aws/endpoint.h"
#include "ekstagd/aws/json.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/kinds.h"

#include <string.h>

#define OWN_AGENT "ekstagd/"

/*
 * AWS documents few of these shapes. So a place in an event is a list of paths, of which the first that gives anything
 * counts; letter case is ignored; and a list may stand wherever one value does.
 */
#define REQUEST "detail.requestParameters."
#define RESPONSE "detail.responseElements."
#define CLUSTER REQUEST "clusterName " REQUEST "name " RESPONSE "nodegroup.clusterName " RESPONSE "cluster.name"
#define NODEGROUP REQUEST "nodegroupName " RESPONSE "nodegroup.nodegroupName"
#define TAGS                                                                                                           \
    "detail.tags " RESPONSE "instancesSet.items.tagSet.items " REQUEST "tags " REQUEST "tagSet.items " REQUEST         \
    "tagSpecificationSet.items.tags"

struct shape {
    const char *source; /* without "aws." */
    const char *events; /* each between bars */
    enum message_verb verb;
    enum aws_service service; /* of a name that is no ARN */
    const char *names;        /* the envelope's `resources` serve when this gives nothing */
};

static const struct shape shapes[] = {
    {"eks", "|CreateCluster|", VERB_MADE, SERVICE_EKS, CLUSTER},
    {"eks", "|UpdateClusterConfig|UpdateClusterVersion|", VERB_CHANGED, SERVICE_EKS, CLUSTER},
    {"eks", "|DeleteCluster|", VERB_DELETED, SERVICE_EKS, CLUSTER},
    {"eks", "|CreateNodegroup|", VERB_MADE, SERVICE_EKS, NODEGROUP},
    {"eks", "|UpdateNodegroupConfig|UpdateNodegroupVersion|", VERB_CHANGED, SERVICE_EKS, NODEGROUP},
    {"eks", "|DeleteNodegroup|", VERB_DELETED, SERVICE_EKS, NODEGROUP},
    {"eks", "|TagResource|UntagResource|", VERB_TAGGED, SERVICE_EKS, REQUEST "resourceArn"},

    {"autoscaling", "|CreateAutoScalingGroup|", VERB_MADE, SERVICE_AUTOSCALING, REQUEST "autoScalingGroupName"},
    {"autoscaling", "|CreateOrUpdateTags|DeleteTags|", VERB_TAGGED, SERVICE_AUTOSCALING, REQUEST "tags.resourceId"},
    {"autoscaling", "|EC2 Instance Launch Successful|", VERB_MADE, SERVICE_EC2, "detail.EC2InstanceId"},

    {"ec2", "|pending|running|", VERB_MADE, SERVICE_EC2, "detail.instance-id"},
    {"ec2", "|RunInstances|", VERB_MADE, SERVICE_EC2, RESPONSE "instancesSet.items.instanceId"},
    {"ec2", "|CreateVolume|AttachVolume|", VERB_MADE, SERVICE_EC2, RESPONSE "volumeId " REQUEST "volumeId"},
    {"ec2", "|CreateSnapshot|CopySnapshot|", VERB_MADE, SERVICE_EC2, RESPONSE "snapshotId detail.snapshot_id"},
    {"ec2", "|CreateSnapshots|", VERB_MADE, SERVICE_EC2, "detail.snapshots.snapshot_id"},
    {"ec2", "|CreateTags|DeleteTags|", VERB_TAGGED, SERVICE_EC2, REQUEST "resourcesSet.items.resourceId"},

    {"elasticloadbalancing", "|CreateLoadBalancer|", VERB_MADE, SERVICE_ELB,
     RESPONSE "loadBalancers.loadBalancerArn " REQUEST "loadBalancerName"},
    {"elasticloadbalancing", "|AddTags|RemoveTags|", VERB_TAGGED, SERVICE_ELB,
     REQUEST "resourceArns " REQUEST "loadBalancerNames"},

    {"tag", "|Tag Change on Resource|", VERB_TAGGED, SERVICE_LOCAL, "resources"},
};

struct values {
    VEC_FIELDS(json_t *);
};

static json_t *member(json_t *object, const char *name, size_t length)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (strncasecmp(key, name, length) == 0 && !key[length])
            return value;
    return NULL;
}

/* `path` ends at a space. The depth is bounded by that of the document. */
static void follow(json_t *value, const char *path, struct values *found)
{
    size_t length = strcspn(path, ". "), index;
    json_t *item;
    if (json_is_array(value)) {
        json_array_foreach (value, index, item)
            follow(item, path, found);
    } else if (value && length) {
        follow(member(value, path, length), path + length + (path[length] == '.'), found);
    } else if (json_string_length(value) || json_object_size(value)) {
        *VEC_PUSH(found) = value;
    }
}

static struct values values_at(json_t *event, const char *paths)
{
    struct values found = {0};
    for (const char *path = paths; path && found.len == 0; path = str_after(strchrnul(path, ' '), " "))
        follow(event, path, &found);
    return found;
}

static void values_done(struct values *values)
{
    VEC_FREE(values);
}

static const char *text_at(json_t *event, const char *paths)
{
    CLEANUP(values_done) struct values found = values_at(event, paths);
    return found.len ? json_string_value(found.items[0]) : NULL;
}

static const struct shape *shape_of(json_t *event)
{
    /* A call has a name, an instance's event a state, and one of EBS an action; the rest go by their type. */
    const char *name = text_at(event, "detail.eventName detail.state detail.event detail-type");
    const char *source = text_at(event, "detail.eventSource source");
    if (!name || !source)
        return NULL;
    source = str_after(source, "aws.") ? str_after(source, "aws.") : source;
    AUTO_FREE char *service = xstrndup(source, strcspn(source, ".")), *word = xasprintf("|%s|", name);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (str_eq(shapes[i].source, service) && strcasestr(shapes[i].events, word))
            return &shapes[i];
    return NULL;
}

static bool read_place(struct message *message, json_t *event, const char *home_account)
{
    const char *account = text_at(event, "account detail.recipientAccountId");
    const char *region = text_at(event, "region detail.awsRegion");
    account = account ? account : home_account;
    if (!region || !region_is_valid(region) || strlen(account) != 12 || strspn(account, "0123456789") != 12)
        return false;
    message->account = xstrdup(account);
    message->region = xstrdup(region);
    return true;
}

static bool read_subject(struct subject *subject, const struct message *message, const struct shape *shape,
                         const char *cluster, const char *name)
{
    if (str_after(name, "arn:") || str_after(name, "arn%"))
        return subject_from_arn(subject, name, message->account, message->region);
    bool is_cluster = str_eq(shape->names, CLUSTER);
    return subject_from_names(subject, shape->service, cluster, is_cluster ? NULL : name);
}

static enum message_outcome read_subjects(struct message *message, json_t *event, const struct shape *shape)
{
    AUTO_FREE char *paths = xasprintf("%s resources", shape->names);
    CLEANUP(values_done) struct values names = values_at(event, paths);
    const char *cluster = text_at(event, CLUSTER);
    if (names.len == 0 || names.len > MESSAGE_SUBJECT_LIMIT)
        return MESSAGE_INVALID;
    VEC_EACH (name, &names) {
        struct subject subject;
        if (json_is_string(*name) && read_subject(&subject, message, shape, cluster, json_string_value(*name)))
            *VEC_PUSH(&message->subjects) = subject;
    }
    if (message->subjects.len > 0)
        return MESSAGE_ACCEPTED;
    /* The same calls tag things of many other types. */
    return shape->verb == VERB_TAGGED ? MESSAGE_IGNORED : MESSAGE_INVALID;
}

static void add_tag(struct message *message, const char *key, const char *value)
{
    if (message->tags.len < MESSAGE_TAG_LIMIT)
        tagset_put(&message->tags, key, value ? value : "", false);
}

static void read_tags(struct message *message, json_t *event)
{
    CLEANUP(values_done) struct values found = values_at(event, TAGS);
    message->has_all_tags = json_is_object(json_object_get(json_object_get(event, "detail"), "tags"));
    VEC_EACH (object, &found) {
        const char *key = message->has_all_tags ? NULL : text_at(*object, "key");
        json_t *value;
        if (key)
            add_tag(message, key, text_at(*object, "value"));
        else
            json_object_foreach (*object, key, value)
                add_tag(message, key, json_string_value(value));
    }
    const char *asg = text_at(event, "detail.AutoScalingGroupName");
    if (asg)
        add_tag(message, ASG_NAME_KEY, asg);
}

static enum message_outcome read_event(struct message *message, json_t *event, const char *home_account)
{
    if (!json_is_object(member(event, "detail", strlen("detail"))))
        return MESSAGE_INVALID;
    const struct shape *shape = shape_of(event);
    if (!shape || text_at(event, "detail.errorCode") || str_eq(text_at(event, "detail.result"), "failed"))
        return MESSAGE_IGNORED;
    const char *agent = text_at(event, "detail.userAgent");
    if (agent && str_after(agent + (*agent == '['), OWN_AGENT))
        return MESSAGE_OWN;
    if (!read_place(message, event, home_account))
        return MESSAGE_INVALID;
    message->verb = shape->verb;
    read_tags(message, event);
    return read_subjects(message, event, shape);
}

enum message_outcome message_parse(struct message *message, const char *body, const char *home_account)
{
    struct error ignored;
    size_t length = strnlen(body, MESSAGE_SIZE_LIMIT + 1);
    json_auto_t *outer = length <= MESSAGE_SIZE_LIMIT ? json_read_object(body, length, &ignored) : NULL;

    /* SNS wraps the event, as a string. */
    const char *wrapped = json_string_value(json_object_get(outer, "Message"));
    json_auto_t *inner = wrapped ? json_read_object(wrapped, strlen(wrapped), &ignored) : NULL;
    return read_event(message, inner ? inner : outer, home_account);
}

void message_done(struct message *message)
{
    free(message->account);
    free(message->region);
    VEC_EACH (subject, &message->subjects)
        subject_done(subject);
    VEC_FREE(&message->subjects);
    tagset_done(&message->tags);
}

const char *message_outcome_name(enum message_outcome outcome)
{
    static const char *const names[MESSAGE_OUTCOME_COUNT] = {"accepted", "merged",  "dropped", "out_of_scope",
                                                             "own",      "ignored", "invalid"};
    return names[outcome];
}
