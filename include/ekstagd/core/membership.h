/*
 * The one rule for whose a resource is. EKS's own word comes first; then the node that it is attached to; then its
 * cluster tags; then what it is a copy of. A name that is no cluster contests nothing.
 */
#pragma once

#include "ekstagd/core/desired.h"

/* It borrows the name from the evidence. */
struct membership {
    const char *cluster;         /* NULL if it is nobody's; of several that contest it, the first */
    enum skip_reason left_alone; /* SKIP_SHARED, SKIP_TWO_CLUSTERS or SKIP_NONE */
    bool is_bare;                /* attachment alone speaks for it, or for its original */
    bool doubts_a_name;          /* the outcome depends on which clusters exist */
    enum {
        BY_TAG,
        BY_EKS,
        BY_NODE,
        BY_ORIGINAL
    } by;
};

/* Any member but the first may be NULL. */
struct evidence {
    const struct tagset *tags;
    const struct membership *node, *original;
    const struct strvec *clusters; /* of the account and region, sorted; without it, any name may be one */
};

struct membership membership_of(const struct evidence *evidence);

/* One more voice for a cluster. If an earlier one was for another, the two contest it. */
void membership_add_name(struct membership *membership, const char *name);

/* A self-managed group is its one owner's, or else that of the only cluster that it names. */
struct membership membership_of_asg(const struct tagset *tags, const struct strvec *clusters);

/* The name of the pool that the tags name, with its kind in *kind; or NULL. */
const char *membership_pool(enum resource_type type, const struct tagset *tags, enum group_kind *kind);

/* For a type that is named after its cluster. The caller frees it. */
char *membership_cluster_in_id(enum resource_type type, const char *id);

/* Kubernetes made it, or it has this owner's tags, and yet they name no cluster. */
bool membership_may_be_stray(const struct tagset *tags, const char *owner);

/* Whether a volume was made as a node's disk, as the tags that it was launched with show. */
bool membership_was_a_nodes(const struct tagset *tags);
