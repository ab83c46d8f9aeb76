/* A cluster in scope: its node groups, its Auto Mode pools and its own tags, each read once per `refresh`. */
#pragma once

#include "ekstagd/reconcile/group.h"
#include "ekstagd/reconcile/pools.h"

struct cluster {
    struct target *target;
    char *name;
    struct eks_names names;
    VEC(struct group *) groups; /* sorted by kind and name */

    struct reading listing;     /* of node groups; a good one also shows that the cluster exists */
    struct reading description; /* only while a group uses it */
    struct tagset tags;
    struct pools pools;
    struct conditions conditions;
};

/* Adds it to the target, and starts reading. */
struct cluster *cluster_new(struct target *target, const char *name);

/* Takes it out of its target. */
void cluster_free(struct cluster *cluster);

/* Applies the configuration in force, and wakes the groups. */
void cluster_configure(struct cluster *cluster);

/* *index is where the group is, or where it belongs. */
struct group *cluster_find_group(const struct cluster *cluster, enum group_kind kind, const char *name, size_t *index);

/* Finds the group, or adds and wakes it. NULL if it is out of scope. */
struct group *cluster_discover(struct cluster *cluster, enum group_kind kind, const char *name);

/* As reading_state for its tags, and starts the read if one is wanted. */
enum reading_state cluster_gather(struct cluster *cluster, double since);

bool cluster_is_missing(const struct cluster *cluster);
void cluster_findings(const struct cluster *cluster, finding_fn *visit, void *context);
void cluster_log_conditions(struct cluster *cluster);
