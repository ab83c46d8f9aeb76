#include "ekstagd/aws/tag_apis.h"

#include "ekstagd/aws/autoscaling.h"
#include "ekstagd/aws/ec2.h"

#define EC2_WRITES .set = &ec2_create_tags, .remove = &ec2_delete_tags, .ids_per_write = MOST_IDS_PER_WRITE

static const struct tag_api apis[RESOURCE_TYPE_COUNT] = {
    [RESOURCE_ASG] = {.list = &autoscaling_describe_groups,
                      .ids_per_read = ASG_NAMES_PER_CALL,
                      .set = &autoscaling_set_tags,
                      .remove = &autoscaling_delete_tags,
                      .ids_per_write = 1},
    [RESOURCE_INSTANCE] = {&ec2_describe_instances, "instance-id", EC2_INSTANCES_PER_PAGE, EC2_WRITES},
    [RESOURCE_VOLUME] = {&ec2_describe_volumes, "attachment.instance-id", FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_INTERFACE] = {&ec2_describe_interfaces, "attachment.instance-id", FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_LAUNCH_TEMPLATE] = {&ec2_describe_templates, NULL, FILTER_VALUES_PER_CALL, EC2_WRITES},
};

const struct tag_api *tag_api(enum resource_type type)
{
    return &apis[type];
}
