/*
 * One account and region. It owns the inventory, the groups and the writer, and it is their only scheduler: they note
 * what has changed, and it acts on that from the loop, always in the order of dispatch() in target.c.
 */
#pragma once

#include "ekstagd/inventory/spot_checks.h"
#include "ekstagd/reconcile/leftovers.h"
#include "ekstagd/reconcile/losses/loss_limit.h"
#include "ekstagd/reconcile/write/writer.h"

/* What all targets share. It outlives them. */
struct common {
    struct loop *loop;
    struct transport *transport;
    const struct config *config;
    struct reconciler_options options;
    struct write_counts counts;
    struct account_policies account_policies;
    double began;

    void *context;
    void (*went_idle)(void *context); /* in a single pass: some connection or target has nothing left to do */
};

struct target {
    struct common *common;
    struct env env;
    struct inventory inventory;
    struct spot_checks spot_checks[RESOURCE_TYPE_COUNT];
    struct fleet fleet;
    struct loss_limit loss_limit;
    struct writer writer;
    struct leftovers leftovers;
    size_t stages[STAGE_COUNT][AWS_PRIORITY_COUNT]; /* how many groups are at each, but for the idle */
    bool asgs_known;
    bool finished;            /* its single pass is over */
    struct timer *wait_timer; /* while that waits for Auto Scaling groups */
    struct timer *log_timer;  /* while overwrites wait for the log */

    struct conditions conditions;
    double policy_seen_at;
    bool success_pending;
    double last_success; /* wall time at which every group was last compared without a failure; 0 if never */
};

/* Does nothing until it is configured. Borrows the client. `account` may be NULL. */
struct target *target_new(struct common *common, struct aws_client *client, const char *account, const char *region);

/* Cancels all that is in flight. Takes NULL. */
void target_free(struct target *target);

/* The same, for one that leaves the scope while the process goes on: its conditions are logged as over. */
void target_retire(struct target *target);

/* Applies the configuration in force, with this scope, which it takes. */
void target_configure(struct target *target, struct scope *scope);

/* Its own failures. */
void target_findings(const struct target *target, finding_fn *visit, void *context);
