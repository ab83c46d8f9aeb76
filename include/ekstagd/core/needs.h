/* What the rules need of AWS. The listings and the printed IAM policy are both made from it. */
#pragma once

#include "ekstagd/core/objects.h"
#include "ekstagd/core/policy.h"

/* With the parents of those that are found through one; or of all that have one. */
unsigned needs_with_parents(unsigned types, bool of_all);

/* The types of which a group with this `running` takes members: those, and what they are found through. */
unsigned needs_members(enum group_kind kind, unsigned running);

/* The types that are read for it. For the cluster's own resources, instances are the nodes that volumes are on. */
unsigned needs_listings(enum group_kind kind, unsigned running);

/* Those of them without which a setting has no effect. The others only help to tell whose a resource is. */
unsigned needs_vital_listings(enum group_kind kind, const struct policy *policy);

/* The OBJECT_BIT of each kind that such a group lists in Kubernetes, for mappings that read these FROM_BIT. */
unsigned needs_objects(enum group_kind kind, unsigned running, unsigned mapped_reads);

/* Fills an empty query with the keys that any rule reads from objects of that kind. */
void needs_of_objects(const struct policy_rules *rules, enum object_kind kind, struct object_query *query);

/* Whether some rule is for resources that several clusters can name. Only a list of all shows that a name is none. */
bool needs_all_clusters(const struct policy_rules *rules);

/* The types that are listed to find a cluster's pools of this kind: because a rule asks, and in all. */
struct pool_needs {
    unsigned asked_for, listed;
};

struct pool_needs needs_of_pools(const struct policy_rules *rules, enum group_kind kind,
                                 const struct placeholders *cluster);

/*
 * The most that the rules can ask of the groups of one kind, whatever their names turn out to be. It may overstate, and
 * never understates. The lists hold IAM patterns; see statement.h.
 */
struct needs {
    struct strvec names;       /* of the groups that may get a tag */
    struct strvec keys;        /* that may be set */
    struct strvec launch_keys; /* those of them that may be propagated at launch */
    unsigned running;          /* the types that may be read and written */
    unsigned objects;          /* as from needs_objects */
    bool reads_cluster, reads_template, reads_instance_types;
    bool turns_cluster_tags_off; /* so those are read, to see which removals that asks for */
    bool removes;                /* some group is not upsert-only */
};

/* `clusters` is a name or a glob. */
void needs_of_kind(const struct policy_rules *rules, enum group_kind kind, const char *clusters, struct needs *needs);
void needs_done(struct needs *needs);

/* Whether the cluster's tags are read for more than cleaning up after a pool. */
bool needs_reads_cluster(const struct policy_rules *rules, const char *cluster);
