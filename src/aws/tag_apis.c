#include "ekstagd/aws/tag_apis.h"

#include "ekstagd/aws/services/autoscaling.h"
#include "ekstagd/aws/services/ec2.h"
#include "ekstagd/aws/services/elb.h"
#include "ekstagd/aws/services/logs.h"

#define EC2_WRITES .set = &ec2_create_tags, .remove = &ec2_delete_tags
#define ELB_V2                                                                                                         \
    &elb_describe_balancers, NULL, ELB_IDS_PER_READ, &elb_add_tags, &elb_remove_tags, .read_tags = &elb_describe_tags

static const struct tag_api apis[RESOURCE_TYPE_COUNT] = {
    [RESOURCE_ASG] = {.list = &autoscaling_describe_groups,
                      .ids_per_read = ASG_NAMES_PER_CALL,
                      .set = &autoscaling_set_tags,
                      .remove = &autoscaling_delete_tags},
    [RESOURCE_INSTANCE] = {&ec2_describe_instances, "instance-id", FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_VOLUME] = {&ec2_describe_volumes, "attachment.instance-id", FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_INTERFACE] = {&ec2_describe_interfaces, "attachment.instance-id", FILTER_VALUES_PER_CALL, EC2_WRITES,
                            .own_id_filter = "network-interface-id"},
    [RESOURCE_LAUNCH_TEMPLATE] = {&ec2_describe_templates, NULL, FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_PERSISTENT_VOLUME] = {&ec2_describe_lasting_volumes, "volume-id", FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_SNAPSHOT] = {&ec2_describe_snapshots, "snapshot-id", FILTER_VALUES_PER_CALL, EC2_WRITES},
    [RESOURCE_BALANCER] = {ELB_V2},
    [RESOURCE_CLASSIC_BALANCER] = {&elb_describe_classic_balancers, NULL, ELB_IDS_PER_READ, &elb_add_classic_tags,
                                   &elb_remove_classic_tags, .read_tags = &elb_describe_classic_tags},
    [RESOURCE_AUTO_MODE_BALANCER] = {ELB_V2},
    [RESOURCE_LOG_GROUP] = {NULL, NULL, 1, &logs_tag_resource, &logs_untag_resource, .read_tags = &logs_list_tags},
};

const struct tag_api *tag_api(enum resource_type type)
{
    return &apis[type];
}
