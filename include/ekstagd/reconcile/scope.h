/* Which clusters a target has: those named, and those that ListClusters shows for a glob. */
#pragma once

#include "ekstagd/reconcile/target.h"

/* Drops the clusters that the patterns no longer cover, and looks for new ones. */
void scope_configure(struct target *target);

/* Lists the clusters now, if a pattern is a glob. A timer_fn, whose context is the target. */
void scope_list_clusters(void *context);

/* False until a glob has been matched against a listing. */
bool scope_is_known(const struct target *target);

bool scope_covers(const struct target *target, const char *cluster);

/* A cluster that the operator named must exist; one that a glob found may go. */
bool scope_names(const struct target *target, const char *cluster);

/* *index is where the cluster is, or where it belongs. */
struct cluster *scope_find(const struct target *target, const char *name, size_t *index);
