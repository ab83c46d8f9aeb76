#include "ekstagd/core/kinds.h"

#include "ekstagd/core/controller_tags.h"

#include <string.h>

#define SCALING_KINDS (KIND_BIT(KIND_MANAGED) | KIND_BIT(KIND_SELF_MANAGED))
#define NODE_KINDS (SCALING_KINDS | KIND_BIT(KIND_AUTO_MODE) | KIND_BIT(KIND_KARPENTER))
#define EC2_IAM(list, arn) "ec2", "ec2:" list, "ec2:CreateTags", "ec2:DeleteTags", arn
#define ELB "elasticloadbalancing"
#define ELB_IAM(arn) ELB, ELB ":DescribeLoadBalancers", ELB ":AddTags", ELB ":RemoveTags", arn, ELB ":DescribeTags"
#define WORKLOADS (OBJECT_BIT(OBJECT_SERVICE) | OBJECT_BIT(OBJECT_INGRESS))
#define OF_THE_CLUSTER .group_kinds = KIND_BIT(KIND_CLUSTER), .found = FOUND_IN_REGION, .is_billed = true

static const struct resource_kind resource_kinds[RESOURCE_TYPE_COUNT] = {
    [RESOURCE_ASG] = {.name = "auto_scaling_groups",
                      .list_subject = "list the Auto Scaling groups",
                      .group_kinds = SCALING_KINDS,
                      .found = FOUND_BY_NAME,
                      .has_launch_flag = true,
                      .is_written_alone = true,
                      .applies_in_part = true,
                      .iam = {"autoscaling", "autoscaling:DescribeAutoScalingGroups", "autoscaling:CreateOrUpdateTags",
                              "autoscaling:DeleteTags", "autoScalingGroup:*:autoScalingGroupName/"}},
    [RESOURCE_INSTANCE] = {.name = "instances",
                           .list_subject = "list the instances",
                           .in_template = "instance",
                           .id_prefix = "i-",
                           .group_kinds = NODE_KINDS,
                           .found = FOUND_BY_TAG,
                           .is_billed = true,
                           .iam = {EC2_IAM("DescribeInstances", "instance/")}},
    [RESOURCE_VOLUME] = {.name = "volumes",
                         .list_subject = "list the volumes",
                         .in_template = "volume",
                         .id_prefix = "vol-",
                         .group_kinds = NODE_KINDS,
                         .found = FOUND_BY_PARENT,
                         .parent = RESOURCE_INSTANCE,
                         .is_billed = true,
                         .iam = {EC2_IAM("DescribeVolumes", "volume/")}},
    [RESOURCE_INTERFACE] = {.name = "interfaces",
                            .list_subject = "list the network interfaces",
                            .in_template = "network-interface",
                            .id_prefix = "eni-",
                            .group_kinds = NODE_KINDS,
                            .found = FOUND_BY_PARENT,
                            .parent = RESOURCE_INSTANCE,
                            .iam = {EC2_IAM("DescribeNetworkInterfaces", "network-interface/")}},
    [RESOURCE_LAUNCH_TEMPLATE] = {.name = "launch_templates",
                                  .list_subject = "list the launch templates",
                                  .id_prefix = "lt-",
                                  .group_kinds = KIND_BIT(KIND_AUTO_MODE),
                                  .found = FOUND_BY_TAG,
                                  .may_be_shared = true,
                                  .iam = {EC2_IAM("DescribeLaunchTemplates", "launch-template/")}},
    [RESOURCE_PERSISTENT_VOLUME] = {.name = "persistent_volumes",
                                    .list_subject = "list the persistent volumes",
                                    .id_prefix = "vol-",
                                    OF_THE_CLUSTER,
                                    .parent = RESOURCE_INSTANCE,
                                    .made_for = OBJECT_BIT(OBJECT_CLAIM),
                                    .is_attachable = true,
                                    .iam = {EC2_IAM("DescribeVolumes", "volume/")}},
    [RESOURCE_SNAPSHOT] = {.name = "snapshots",
                           .list_subject = "list the snapshots",
                           .id_prefix = "snap-",
                           OF_THE_CLUSTER,
                           .parent = RESOURCE_PERSISTENT_VOLUME,
                           .made_for = OBJECT_BIT(OBJECT_CLAIM),
                           .is_copy = true,
                           .iam = {EC2_IAM("DescribeSnapshots", "snapshot/"), .arn_lacks_account = true}},
    [RESOURCE_BALANCER] = {.name = "load_balancers",
                           .list_subject = "list the load balancers",
                           OF_THE_CLUSTER,
                           .made_for = WORKLOADS,
                           .charset = CHARSET_TRIMMED,
                           .is_written_alone = true,
                           .iam = {ELB_IAM("loadbalancer/"),
                                   {CLUSTER_KEY_PREFIX, CONTROLLER_CLUSTER_KEY, INGRESS_CLUSTER_KEY}}},
    [RESOURCE_CLASSIC_BALANCER] = {.name = "load_balancers",
                                   .list_subject = "list the classic load balancers",
                                   OF_THE_CLUSTER,
                                   .made_for = OBJECT_BIT(OBJECT_SERVICE),
                                   .charset = CHARSET_TRIMMED,
                                   .is_written_alone = true,
                                   .iam = {ELB_IAM("loadbalancer/"), {CLUSTER_KEY_PREFIX, "KubernetesCluster"}}},
    [RESOURCE_AUTO_MODE_BALANCER] = {.name = "auto_mode_load_balancers",
                                     OF_THE_CLUSTER,
                                     .parent = RESOURCE_BALANCER,
                                     .told_by = EKS_CLUSTER_KEY,
                                     .made_for = WORKLOADS,
                                     .charset = CHARSET_TRIMMED,
                                     .is_written_alone = true,
                                     .iam = {ELB_IAM("loadbalancer/"), {EKS_CLUSTER_KEY}}},
    [RESOURCE_LOG_GROUP] = {.name = "log_groups",
                            .list_subject = "read the log group's tags",
                            OF_THE_CLUSTER,
                            .after_cluster = "/cluster",
                            .charset = CHARSET_PLAIN,
                            .is_written_alone = true,
                            .iam = {"logs", NULL, "logs:TagResource", "logs:UntagResource", "log-group:/aws/eks/",
                                    "logs:ListTagsForResource"}},
};

#define COMMON_SOURCES                                                                                                 \
    (SOURCE_BIT(SOURCE_EXTRA_TAGS) | SOURCE_BIT(SOURCE_MAPPED_TAGS) | SOURCE_BIT(SOURCE_CLUSTER_TAGS))
#define NODEGROUP_SOURCES (SOURCE_BIT(SOURCE_TAINTS) | SOURCE_BIT(SOURCE_LABELS) | SOURCE_BIT(SOURCE_TAGS))

static const struct group_kind_row group_kinds[KIND_COUNT] = {
    [KIND_MANAGED] = {.name = "managed",
                      .sources = COMMON_SOURCES | NODEGROUP_SOURCES | SOURCE_BIT(SOURCE_HINTS),
                      .is_described = true},
    [KIND_SELF_MANAGED] = {.name = "self-managed",
                           .sources = COMMON_SOURCES | SOURCE_BIT(SOURCE_HINTS),
                           .needs_rule = true,
                           .launches_own_template = true},
    [KIND_AUTO_MODE] = {.name = "auto-mode",
                        .sources = COMMON_SOURCES,
                        .needs_rule = true,
                        .pool_key = "eks:kubernetes-node-pool-name"},
    [KIND_KARPENTER] = {.name = "karpenter",
                        .sources = COMMON_SOURCES,
                        .needs_rule = true,
                        .is_controlled = true,
                        .pool_key = KARPENTER_POOL_KEY},
    [KIND_CLUSTER] = {.name = "cluster", .sources = COMMON_SOURCES, .needs_rule = true, .is_controlled = true},
};

const struct resource_kind *resource_kind(enum resource_type type)
{
    return &resource_kinds[type];
}

const struct group_kind_row *group_kind_row(enum group_kind kind)
{
    return &group_kinds[kind];
}

const char *source_name(enum source source)
{
    static const char *const names[SOURCE_COUNT] = {"extra_tags", "mapped_tags", "taints",      "labels",
                                                    "tags",       "hints",       "cluster_tags"};
    return names[source];
}

const char *group_kind_name(enum group_kind kind)
{
    return group_kinds[kind].name;
}

const char *resource_type_name(enum resource_type type)
{
    return resource_kinds[type].name;
}

bool kind_has_source(enum group_kind kind, enum source source)
{
    return group_kinds[kind].sources & SOURCE_BIT(source);
}

bool kind_has_resource(enum group_kind kind, enum resource_type type)
{
    return resource_kinds[type].group_kinds & KIND_BIT(kind);
}

unsigned types_of_kind(enum group_kind kind)
{
    unsigned types = 0;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        types |= kind_has_resource(kind, type) ? RUNNING_BIT(type) : 0;
    return types;
}

unsigned types_named(const char *name)
{
    unsigned types = 0;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        types |= strcmp(resource_kinds[type].name, name) == 0 ? RUNNING_BIT(type) : 0;
    return types;
}

struct strvec type_names(unsigned types)
{
    struct strvec names = {0};
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if ((types & RUNNING_BIT(type)) && !strvec_contains(&names, resource_kinds[type].name))
            strvec_add(&names, resource_kinds[type].name);
    return names;
}

enum group_kind only_kind_with(enum resource_type type)
{
    enum group_kind kind = 0;
    while (kind < KIND_COUNT && resource_kinds[type].group_kinds != KIND_BIT(kind))
        kind++;
    return kind;
}

enum resource_type type_listed_as(enum resource_type type)
{
    return resource_kinds[type].told_by ? resource_kinds[type].parent : type;
}

enum resource_type type_by_tags(enum resource_type listed_as, const struct tagset *tags)
{
    for (enum resource_type type = listed_as + 1; type < RESOURCE_TYPE_COUNT; type++)
        if (type_listed_as(type) == listed_as && tagset_find(tags, resource_kinds[type].told_by))
            return type;
    return listed_as;
}
