/* The reads that find a group's resources, and how each stands. Failures, the loss limit and `report` all go by it. */
#pragma once

#include "ekstagd/reconcile/group.h"

struct read {
    enum resource_type type;
    const char *subject;       /* what its failure is called, if not that of its type */
    const struct poll *poll;   /* NULL for a type that is found through a parent */
    const struct error *error; /* NULL if it went well, or has not been made */
    bool is_pending;           /* what it is to find is not known yet */
    bool is_optional;          /* it hides nothing that the rules ask for, so a denial is no failure */
};

/* Free it with reads_done. */
struct reads {
    VEC_FIELDS(struct read);
};

struct reads reads_of_subscriptions(const struct subscriptions *subscriptions);
struct reads reads_of_group(const struct group *group);
void reads_done(struct reads *reads);

/* Whether some of its resources have not been looked for yet. `of_pools` are its cluster's subscriptions. */
bool reads_are_outstanding(const struct group *group, const struct subscriptions *of_pools);

/* One failure for each type at most. */
void reads_findings(const struct reads *reads, struct finding place, finding_fn *visit, void *context);

/* Why some resources of this type may be missing, or NULL. */
const struct error *reads_gap(const struct reads *reads, enum resource_type type);
