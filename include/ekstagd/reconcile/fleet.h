/*
 * The reconciler, from above. Ownership is a tree, and freeing a parent cancels what its children have in flight:
 *
 *   fleet > route > target > cluster > group > running resources
 *                          > Auto Scaling groups, launch templates, passes
 */
#pragma once

#include "ekstagd/config/config.h"
#include "ekstagd/io/loop.h"
#include "ekstagd/reconcile/finding.h"

#include <stdint.h>

struct group;
struct route;
struct transport;

struct fleet_mode {
    bool dry_run;
    bool purge, keep_tags;
    const char *only_cluster, *only_group; /* narrow the scope, if not NULL */
};

/* The callbacks may be NULL. They fire from the loop, and must not free the fleet. */
struct fleet_options {
    bool once; /* read and write each thing once, then call `finished` */
    struct fleet_mode mode;

    void *context;
    finding_fn *written;                                                           /* each change on each resource */
    void (*drifted)(void *context, const struct finding *drift, size_t resources); /* it has begun, or changed */
    void (*finished)(void *context);
    void (*unusable)(void *context, const struct error *error); /* the first configuration can never work */
};

struct fleet_counters {
    uint64_t changes[ACTION_COUNT];
    uint64_t marker_writes;
};

struct routes {
    VEC_FIELDS(struct route *);
};

struct fleet {
    struct loop *loop;
    struct transport *transport;
    const struct config *config;
    struct fleet_options options;
    struct fleet_counters counters;
    struct routes routes;
    bool reconfigured;
};

/* Starts work at once. Borrows `config` until it is replaced. NULL if the AWS settings are wrong. */
struct fleet *fleet_new(struct loop *loop, struct transport *transport, const struct config *config,
                        const struct fleet_options *options, struct error *error);

/* Takes effect before the next write, and keeps what is known. On failure the old configuration stays in force. */
MUST_USE bool fleet_reconfigure(struct fleet *fleet, const struct config *config, struct error *error);

/* Takes NULL. */
void fleet_free(struct fleet *fleet);

/* In the order of the targets, and then by cluster, kind and name. */
void fleet_each_group(const struct fleet *fleet, void (*visit)(void *context, struct group *group), void *context);

/* Everything that is pending, skipped or failing now, by what is cached. */
void fleet_each_finding(const struct fleet *fleet, finding_fn *visit, void *context);

/* For the layers below: a route has learnt where it leads; a route or a target has nothing left to do. */
void fleet_arrange(struct fleet *fleet, bool config_changed);
void fleet_check_finished(struct fleet *fleet);
