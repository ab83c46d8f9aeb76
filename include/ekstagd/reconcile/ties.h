/* Which group an Auto Scaling group belongs to. Only DescribeNodegroup ties one to a node group. */
#pragma once

#include "ekstagd/reconcile/target.h"

#define ASG_CLUSTER_KEY "eks:cluster-name"
#define ASG_NODEGROUP_KEY "eks:nodegroup-name"

/* Gives a managed group the Auto Scaling groups that its node group names. It may free self-managed groups. */
void ties_update_managed(struct group *group);

/* Looks at every Auto Scaling group again: ties what is known, and adds and frees self-managed groups. */
void ties_update_all(struct target *target);

/* An untied Auto Scaling group that names a node group gets that described at once. */
void ties_follow_lead(struct target *target, const struct resource *asg, bool is_new);

/* Before an Auto Scaling group is freed. A self-managed group goes with it. */
void ties_release(struct resource *asg);
