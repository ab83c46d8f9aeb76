/* Which group an Auto Scaling group belongs to. Only DescribeNodegroup ties one to a node group. */
#pragma once

#include "ekstagd/reconcile/roster.h"

/* Gives a node group the Auto Scaling groups that its description names. It may free self-managed groups. */
void ties_update_nodegroup(struct rosters *rosters, struct group *group);

/*
 * Looks at every Auto Scaling group again: ties what is known, and adds and frees self-managed groups. One that is new
 * to the store brings work of that priority.
 */
void ties_update_all(struct rosters *rosters, enum aws_priority priority);

/* An untied Auto Scaling group that names a node group gets that described at once. */
void ties_follow_lead(struct rosters *rosters, const struct resource *asg);

/* Unties it. A self-managed group goes with it. */
void ties_release(struct rosters *rosters, struct resource *asg);
