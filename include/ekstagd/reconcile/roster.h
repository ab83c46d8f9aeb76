/* The groups that exist, cluster by cluster. A roster adds and frees its groups, and reports its cluster's failures. */
#pragma once

#include "ekstagd/reconcile/group.h"

struct roster {
    struct cluster *cluster;
    VEC(struct group *) groups;         /* sorted by kind and name */
    struct subscriptions subscriptions; /* that find the groups which only tags reveal */
    unsigned types_asked_for;           /* those of them that a rule wants; the others only serve to clean up */
    bool cluster_exists;                /* as last taken from the cluster */
    struct conditions conditions;
};

/* Set the first three members, and zero the others. */
struct rosters {
    struct inventory *inventory;
    void (*leaving)(void *context, struct group *group); /* it is about to be freed */
    void *context;

    VEC_FIELDS(struct roster *); /* sorted by name */
    bool ties_stale;             /* some Auto Scaling group may belong to a group that does not have it */
    bool members_stale;          /* so may some other resource */
    double originals_missed_at;  /* when a snapshot was last seen whose volume was not known */
};

/* Keeps `group` pointing at the slot of each group of each roster. */
#define EACH_GROUP(group, rosters)                                                                                     \
    VEC_EACH (roster_, rosters)                                                                                        \
        VEC_EACH (group, &(*roster_)->groups)

struct roster *rosters_find(const struct rosters *rosters, const char *cluster);
struct roster *rosters_add(struct rosters *rosters, struct cluster *cluster);

/* Their conditions are logged as over. */
void rosters_remove(struct rosters *rosters, struct roster *roster);
void rosters_remove_group(struct rosters *rosters, struct group *group);

/* Frees all without a word. */
void rosters_done(struct rosters *rosters);

struct group *roster_find_group(const struct roster *roster, enum group_kind kind, const char *name);

/* Finds the group, or adds it with work of that priority. NULL if it is out of scope. */
struct group *roster_discover(struct rosters *rosters, struct roster *roster, enum group_kind kind, const char *name,
                              enum aws_priority priority);

/* Follows the configuration in force, and whether the cluster exists. */
void roster_subscribe(struct rosters *rosters, struct roster *roster);

/* Whether --only may hide some of its groups. */
bool roster_is_narrowed(const struct roster *roster);

/* Whether the resources that reveal groups of this kind have been listed. */
bool roster_knows_groups(const struct roster *roster, enum group_kind kind);

/* The cluster's own failures. */
void roster_findings(const struct roster *roster, finding_fn *visit, void *context);
void roster_log_conditions(struct roster *roster);
