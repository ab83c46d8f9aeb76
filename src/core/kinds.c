#include "ekstagd/core/kinds.h"

#define SCALING_KINDS (KIND_BIT(KIND_MANAGED) | KIND_BIT(KIND_SELF_MANAGED))
#define NODE_KINDS (SCALING_KINDS | KIND_BIT(KIND_AUTO_MODE))
#define EC2_IAM(list, arn)                                                                                             \
    {                                                                                                                  \
        "ec2", "ec2:" list, "ec2:CreateTags", "ec2:DeleteTags", arn                                                    \
    }

static const struct resource_kind resource_kinds[RESOURCE_TYPE_COUNT] = {
    [RESOURCE_ASG] = {.name = "auto_scaling_groups",
                      .list_subject = "list the Auto Scaling groups",
                      .group_kinds = SCALING_KINDS,
                      .found = FOUND_BY_NAME,
                      .has_launch_flag = true,
                      .applies_in_part = true,
                      .iam = {"autoscaling", "autoscaling:DescribeAutoScalingGroups", "autoscaling:CreateOrUpdateTags",
                              "autoscaling:DeleteTags", "autoScalingGroup:*:autoScalingGroupName/"}},
    [RESOURCE_INSTANCE] = {.name = "instances",
                           .list_subject = "list the instances",
                           .id_prefix = "i-",
                           .group_kinds = NODE_KINDS,
                           .found = FOUND_BY_TAG,
                           .inherits = true,
                           .iam = EC2_IAM("DescribeInstances", "instance/")},
    [RESOURCE_VOLUME] = {.name = "volumes",
                         .list_subject = "list the volumes",
                         .id_prefix = "vol-",
                         .group_kinds = NODE_KINDS,
                         .found = FOUND_BY_PARENT,
                         .parent = RESOURCE_INSTANCE,
                         .iam = EC2_IAM("DescribeVolumes", "volume/")},
    [RESOURCE_INTERFACE] = {.name = "interfaces",
                            .list_subject = "list the network interfaces",
                            .id_prefix = "eni-",
                            .group_kinds = NODE_KINDS,
                            .found = FOUND_BY_PARENT,
                            .parent = RESOURCE_INSTANCE,
                            .iam = EC2_IAM("DescribeNetworkInterfaces", "network-interface/")},
    [RESOURCE_LAUNCH_TEMPLATE] = {.name = "launch_templates",
                                  .list_subject = "list the launch templates",
                                  .id_prefix = "lt-",
                                  .group_kinds = KIND_BIT(KIND_AUTO_MODE),
                                  .found = FOUND_BY_TAG,
                                  .may_be_shared = true,
                                  .iam = EC2_IAM("DescribeLaunchTemplates", "launch-template/")},
};

#define COMMON_SOURCES (SOURCE_BIT(SOURCE_EXTRA_TAGS) | SOURCE_BIT(SOURCE_CLUSTER_TAGS))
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
                        .cluster_key = "eks:eks-cluster-name",
                        .name_key = "eks:kubernetes-node-pool-name",
                        .revealed_by = RUNNING_BIT(RESOURCE_INSTANCE)},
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
    static const char *const names[SOURCE_COUNT] = {"extra_tags", "taints", "labels", "tags", "hints", "cluster_tags"};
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

unsigned types_to_list(unsigned running)
{
    for (unsigned type = RESOURCE_TYPE_COUNT; type-- > 0;)
        if ((running & RUNNING_BIT(type)) && resource_kinds[type].found == FOUND_BY_PARENT)
            running |= RUNNING_BIT(resource_kinds[type].parent);
    return running;
}
