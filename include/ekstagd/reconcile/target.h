/* One account and region: its clusters, its Auto Scaling groups, and the queues in which its groups wait. */
#pragma once

#include "ekstagd/reconcile/cluster.h"
#include "ekstagd/reconcile/fleet.h"
#include "ekstagd/reconcile/pass.h"

/* Groups that need EC2 have passes of their own, so that EC2 cannot hold up the others. */
enum lane {
    LANE_ASG,
    LANE_RUNNING,
    LANE_COUNT,
};

struct target {
    struct fleet *fleet;
    struct aws_client *client; /* borrowed from its route */
    char *region;
    char *account; /* NULL until an ARN has shown it */
    struct strvec patterns;

    struct reading cluster_listing; /* only if a pattern is a glob */
    VEC(struct cluster *) clusters; /* sorted by name */
    struct reading asg_listing;
    struct resources asgs;
    bool ties_stale; /* some Auto Scaling group may belong to a group that does not have it yet */
    VEC(struct template *) templates;

    struct group_queue urgent_describes, routine_describes;
    size_t describes_in_flight;
    struct pass *passes[LANE_COUNT];
    struct timer *dispatch_timer;
    size_t readings_in_flight, groups_awake;
    unsigned last_cohort;

    struct conditions conditions;
    bool success_pending;
    double last_success; /* wall time at which every group was last compared without a failure; 0 if never */
};

/* Does nothing until it is configured. `account` may be NULL. */
struct target *target_new(struct fleet *fleet, struct aws_client *client, const char *account, const char *region);

/* Takes NULL. */
void target_free(struct target *target);

/* Applies the configuration in force, with these cluster names and globs, which it takes. */
void target_configure(struct target *target, struct strvec *patterns);

/* Soon, from the loop: starts whatever is waiting and may start. */
void target_dispatch_soon(struct target *target);
bool target_is_idle(const struct target *target);

void target_learn_account(struct target *target, const char *account);
double target_now(const struct target *target);

/* A finding with only its place filled in. */
struct finding target_place(const struct target *target);
void target_findings(const struct target *target, finding_fn *visit, void *context);
void target_log_conditions(struct target *target);
