/* What `report` is told of each billed resource, and `explain` of one. It is all borrowed, until the loop runs again.
 */
#pragma once

#include "ekstagd/core/footprint.h"
#include "ekstagd/core/marker.h"
#include "ekstagd/core/nodegroup.h"
#include "ekstagd/core/standing.h"
#include "ekstagd/core/tag_policy.h"
#include "ekstagd/state/finding.h"

struct bill_entry {
    struct finding place; /* only that is filled in; it has no cluster unless it is on the bill of one in scope */
    enum standing standing;
    const char *named_cluster; /* where the place has none */
    const struct tagset *tags;
    struct marker_origin origin;
    const struct footprint *footprint;
    const char *namespace;
    const struct tag_policy *tag_policy; /* NULL unless it has been read */

    /* Of one that is in a group. */
    enum group_kind kind;
    bool by_attachment, paused, sources_read;
    const struct nodegroup *nodegroup;
    const struct tagset *cluster_tags;
    const struct tagset *parent_tags; /* a disk's node's, or a snapshot's volume's; NULL if it has neither */
};

struct bill_sink {
    void (*resource)(void *context, const struct bill_entry *entry); /* a group's come together */

    /* Some of a cluster's resources of one kind and type are not known. It may be NULL. */
    void (*unread)(void *context, const struct finding *place, const char *why);
    void *context;
};

/* `why` is a clause for people. */
typedef void whose_fn(void *context, const struct bill_entry *entry, const char *why);
