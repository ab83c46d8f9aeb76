/*
 * What AWS last said of one account and region. It decides nothing. It tells of a change by marking the thing, or its
 * watchers, and calling env_changed; nothing that was lent out is freed before its `collect`.
 */
#pragma once

#include "ekstagd/inventory/account_policy.h"
#include "ekstagd/inventory/hosts.h"
#include "ekstagd/inventory/instance_types.h"
#include "ekstagd/inventory/listing.h"
#include "ekstagd/inventory/nodegroups.h"
#include "ekstagd/inventory/templates.h"
#include "ekstagd/state/former_parents.h"

struct inventory {
    struct env *env;

    /* Sources. */
    struct clusters clusters;
    struct nodegroups nodegroups;
    struct templates templates;
    struct instance_types instance_types;
    struct account_policy account_policy;

    /* Tags in place. */
    struct store store;
    struct listings *listings[RESOURCE_TYPE_COUNT]; /* NULL until anything has asked for the type */
    struct subscriptions own;                       /* to every Auto Scaling group, unless it is dormant */
    struct former_parents former_volumes;           /* written by reconcile/members.c, if a mapping reads `parent` */
    struct hosts *hosts;                            /* NULL until one has been asked for */

    double next_send; /* INFINITY if no listing waits for the clock */
    struct timer *timer;
};

/* What has been read and waits to be written. */
struct backlog {
    size_t groups[AWS_PRIORITY_COUNT]; /* see nodegroups_send */
    unsigned types;                    /* the bits of those that have any */
};

/* Reads nothing until it is configured. It must not move afterwards. */
void inventory_init(struct inventory *inventory, struct env *env);

/* Nothing that it lent out may be in use. */
void inventory_done(struct inventory *inventory);

/* Follows the configuration in force, with this scope, which it takes. */
void inventory_configure(struct inventory *inventory, struct scope *scope);

/* Most regions of an organization have no cluster. In those, nothing but the clusters is listed until one appears. */
bool inventory_is_dormant(const struct inventory *inventory);

struct listings *inventory_listings(struct inventory *inventory, enum resource_type type);
struct hosts *inventory_hosts(struct inventory *inventory);

/* The listing of every Auto Scaling group. The second has it made by a read that begins from now on. */
const struct poll *inventory_asgs(const struct inventory *inventory);
void inventory_list_asgs(struct inventory *inventory);

/* Has the listings made again that keep only what is of use, since more may be now. */
void inventory_widen(struct inventory *inventory, unsigned types);

/* Has the parent's children of the types in `running` listed, if `now`; and no others from now on. */
void inventory_want_children(struct inventory *inventory, struct resource *parent, unsigned running, bool now);

/* Whether a resource of this type that the store does not have could be read by its id, and would be looked at. */
bool inventory_looks_for(const struct inventory *inventory, enum resource_type type);

/* Whether this one would then be kept. */
bool inventory_keeps(const struct inventory *inventory, enum resource_type type, const struct listed *listed);

/* The tags of a snapshot's volume, if that is in no group or has just gone; NULL otherwise. */
const struct tagset *inventory_untended_tags(const struct inventory *inventory, const struct resource *snapshot);

/* The bits of the types of which a listing has ended since this was last asked. */
unsigned inventory_take_ended(struct inventory *inventory);

/* Marks as gone the resources that nobody subscribes to any more. */
void inventory_sweep(struct inventory *inventory);

/* Starts the reads that wait and may start. */
void inventory_send(struct inventory *inventory, const struct backlog *backlog);

/* In a single pass: nothing is in flight or waiting. */
bool inventory_is_idle(const struct inventory *inventory);
