/* The EC2 operations. Listings include the resources that EKS Auto Mode manages. */
#pragma once

#include "ekstagd/aws/listed.h"
#include "ekstagd/aws/tagging.h"
#include "ekstagd/core/template.h"

#define EC2_API_VERSION "2016-11-15"

struct aws_operation;

/*
 * Each takes a struct listing_filter and gives a struct listed_set. Instances that are ending or ended are left out. An
 * instance's parts are its interfaces, and the volumes that are deleted with it.
 */
extern const struct aws_operation ec2_describe_instances;
extern const struct aws_operation ec2_describe_volumes;
extern const struct aws_operation ec2_describe_interfaces;
extern const struct aws_operation ec2_describe_templates;

/* The same for volumes that outlive their instance, which is their parent; and for the account's own snapshots. */
extern const struct aws_operation ec2_describe_lasting_volumes;
extern const struct aws_operation ec2_describe_snapshots;

/* Takes a struct template_ref and gives a struct template_facts. */
extern const struct aws_operation ec2_describe_template_version;

/* Both take a struct tag_write. */
extern const struct aws_operation ec2_create_tags;
extern const struct aws_operation ec2_delete_tags;

/* The same with DryRun, so permission shows as this error. The deletion is only of tags that have the given values. */
#define EC2_WOULD_SUCCEED "DryRunOperation"
extern const struct aws_operation ec2_try_create_tags;
extern const struct aws_operation ec2_try_delete_tags;
