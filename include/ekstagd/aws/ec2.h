/* The EC2 operations. Listings include the resources that EKS Auto Mode manages. */
#pragma once

#include "ekstagd/aws/tagging.h"
#include "ekstagd/core/template.h"

#define EC2_API_VERSION "2016-11-15"
#define EC2_FILTER_VALUES_PER_CALL 200
#define EC2_IDS_PER_WRITE 500

#define EC2_ASG_KEY "aws:autoscaling:groupName"
#define EC2_AUTO_MODE_CLUSTER_KEY "eks:eks-cluster-name"
#define EC2_AUTO_MODE_POOL_KEY "eks:kubernetes-node-pool-name"

struct aws_operation;

/* Values are patterns to EC2, so a listing may hold more than was meant. */
struct ec2_filter {
    const char *name;
    struct strvec values; /* 1 to EC2_FILTER_VALUES_PER_CALL */
};

struct ec2_resource {
    char *id;
    struct tagset tags;
    bool managed;                /* of a launch template: an AWS service made it */
    struct strvec volume_ids;    /* of an instance: those that are deleted with it */
    struct strvec interface_ids; /* of an instance */
};

struct ec2_list {
    VEC_FIELDS(struct ec2_resource);
};

void ec2_list_done(struct ec2_list *list);

/* Each takes a struct ec2_filter and gives a struct ec2_list. Instances that are ending or ended are left out. */
extern const struct aws_operation ec2_describe_instances;
extern const struct aws_operation ec2_describe_volumes;
extern const struct aws_operation ec2_describe_interfaces;
extern const struct aws_operation ec2_describe_templates;

/* Takes a struct template_ref and gives a struct template_facts. */
extern const struct aws_operation ec2_describe_template_version;

/* Both take a struct tag_write. */
extern const struct aws_operation ec2_create_tags;
extern const struct aws_operation ec2_delete_tags;
