/* The groups that exist, cluster by cluster. The fleet is all those of one target. */
#pragma once

#include "ekstagd/reconcile/group.h"

struct cluster_groups {
    struct cluster *cluster;
    VEC_FIELDS(struct group *);         /* sorted by kind and name */
    struct subscriptions subscriptions; /* that find its pools */
    bool cluster_exists;                /* as last taken from the cluster */
    double nodes_wanted_at;             /* above 0: a snapshot waits for the nodes that existed then */
    double nodes_known_at;              /* as last found out for one */
    struct conditions conditions;
};

/* Set the first three members, and zero the others. */
struct fleet {
    struct inventory *inventory;
    void (*leaving)(void *context, struct group *group); /* it is about to be freed */
    void *context;

    VEC_FIELDS(struct cluster_groups *); /* sorted by name */
    struct subscriptions survey;         /* see survey.h */
    bool asgs_stale;                     /* some Auto Scaling group may belong to a group that does not have it */
    unsigned stale_types;                /* so may some resource of these */
    bool originals_unread; /* the volumes cannot be listed, so one that a snapshot goes with may be gone */
};

/* Keeps `group` pointing at the slot of each group of each cluster. */
#define EACH_GROUP(group, fleet)                                                                                       \
    VEC_EACH (groups_, fleet)                                                                                          \
        VEC_EACH (group, *groups_)

struct cluster_groups *fleet_find(const struct fleet *fleet, const char *cluster);
struct cluster_groups *fleet_add(struct fleet *fleet, struct cluster *cluster);

/* Their conditions are logged as over. */
void fleet_remove(struct fleet *fleet, struct cluster_groups *groups);
void fleet_remove_group(struct fleet *fleet, struct group *group);

/* Frees all without a word. */
void fleet_done(struct fleet *fleet);

struct group *cluster_groups_find_group(const struct cluster_groups *groups, enum group_kind kind, const char *name);

/* Finds the group, or adds it with work of that priority. NULL if it is out of scope. */
struct group *cluster_groups_discover(struct fleet *fleet, struct cluster_groups *groups, enum group_kind kind,
                                      const char *name, enum aws_priority priority);

/* Follows the configuration in force, and whether the cluster exists. */
void cluster_groups_subscribe(struct fleet *fleet, struct cluster_groups *groups);

/* Whether --only may hide some of its groups. */
bool cluster_groups_is_narrowed(const struct cluster_groups *groups);

/* Whether the nodes that reveal its pools have been listed. */
bool cluster_groups_knows_pools(const struct cluster_groups *groups);

/* Every node that is older than this, and whose disks are to be tagged, is known. 0 if some may be hidden. */
double cluster_groups_nodes_known_at(const struct fleet *fleet, const struct cluster_groups *groups);

/* Repeats the reads that are too old for a snapshot that waits. Only a single pass needs it, having no next listing. */
void cluster_groups_reread_nodes(struct fleet *fleet, struct cluster_groups *groups);

/* The cluster's own failures. */
void cluster_groups_findings(const struct cluster_groups *groups, finding_fn *visit, void *context);
void cluster_groups_log_conditions(struct cluster_groups *groups);
