/* From a group's node group, cluster and launch template to its desired set. */
#pragma once

#include "ekstagd/reconcile/group.h"

void sources_init(struct group *group);
void sources_done(struct group *group);

/*
 * Asks for each source that the group uses and that is not good by reading_state(since); the group is woken when one
 * arrives. READING_GOOD means that the desired set is built.
 */
enum reading_state sources_gather(struct group *group, double since);

/* Queues a DescribeNodegroup, unless one is in flight. */
void sources_request_description(struct group *group, enum aws_priority priority);

/* Sends the one that it was queued for. */
void sources_describe(struct group *group);

bool sources_use_cluster(const struct group *group);

/* Why there is no desired set, or NULL. A cluster's failure is left to the cluster to report. */
const struct error *sources_error(const struct group *group);
