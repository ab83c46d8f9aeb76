/* The reads that only `report` and `explain` make: of nodes that are in no group, and of a region without a cluster. */
#pragma once

#include "ekstagd/reconcile/cluster_groups.h"

/* Subscribes to them, once it is known which clusters there are. */
void survey_start(struct fleet *fleet);

/* The types that are read of an instance that is in no group, with its parts. */
unsigned survey_node_types(const struct env *env);

/* Why some of those of this type may be missing, or NULL. */
const struct error *survey_gap(const struct fleet *fleet, enum resource_type type);
void survey_findings(const struct fleet *fleet, finding_fn *visit, void *context);
