/* The input is the body of a reply from Auto Scaling, EC2, ELB or STS. */
#include "checks.h"

#include "ekstagd/aws/services/autoscaling.h"
#include "ekstagd/aws/services/ec2.h"
#include "ekstagd/aws/services/ec2_instance_types.h"
#include "ekstagd/aws/services/elb.h"
#include "ekstagd/aws/services/sts.h"
#include "ekstagd/base/text.h"

static void check_resources(const void *result)
{
    check_account(((const struct listed_set *)result)->account);
    VEC_EACH (resource, (const struct listed_set *)result) {
        CHECK(resource->id[0] && !tagset_find(&resource->tags, ""));
        check_sorted(&resource->tags);
    }
}

static void check_identity(const void *result)
{
    const struct sts_identity *identity = result;
    CHECK(identity->account);
    check_account(identity->account);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct template_ref template = {.id = "lt-1", .version = "1"};
    static const struct {
        const struct aws_operation *operation;
        void (*inspect)(const void *result);
        const void *arguments;
    } readers[] = {
        {&autoscaling_describe_groups, check_resources, NULL},
        {&autoscaling_set_tags, NULL, NULL},
        {&autoscaling_delete_tags, NULL, NULL},
        {&ec2_describe_instances, check_resources, NULL},
        {&ec2_describe_volumes, check_resources, NULL},
        {&ec2_describe_interfaces, check_resources, NULL},
        {&ec2_describe_templates, check_resources, NULL},
        {&ec2_describe_template_version, NULL, &template},
        {&ec2_describe_instance_types, NULL, NULL},
        {&ec2_describe_lasting_volumes, check_resources, NULL},
        {&ec2_describe_snapshots, check_resources, NULL},
        {&elb_describe_balancers, check_resources, NULL},
        {&elb_describe_classic_balancers, check_resources, NULL},
        {&elb_describe_tags, check_resources, NULL},
        {&elb_describe_classic_tags, check_resources, NULL},
        {&elb_add_tags, NULL, NULL},
        {&elb_remove_tags, NULL, NULL},
        {&elb_add_classic_tags, NULL, NULL},
        {&elb_remove_classic_tags, NULL, NULL},
        {&ec2_create_tags, NULL, NULL},
        {&ec2_delete_tags, NULL, NULL},
        {&ec2_try_create_tags, NULL, NULL},
        {&ec2_try_delete_tags, NULL, NULL},
        {&sts_get_caller_identity, check_identity, NULL},
        {&sts_assume_role, check_fit_to_sign, NULL},
        {&sts_assume_role_with_web_identity, check_fit_to_sign, NULL},
    };
    const char *body = (const char *)data;
    const char *accepted_as = NULL;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (try_reply(readers[i].operation, readers[i].arguments, body, size, readers[i].inspect)) {
            /* The answer to one question is never taken for the answer to another. */
            CHECK(!accepted_as || str_eq(accepted_as, readers[i].operation->action));
            accepted_as = readers[i].operation->action;
        }
    }
    try_error_reply(size % 2 ? &autoscaling_set_tags : &ec2_create_tags, body, size);
    return 0;
}
