/*
 * What AWS last said of one account and region. It knows no group, and decides nothing. It tells of a change by marking
 * the thing, or its watchers, and calling env_changed; nothing that was lent out is freed before its `collect`.
 */
#pragma once

#include "ekstagd/inventory/asgs.h"
#include "ekstagd/inventory/children.h"
#include "ekstagd/inventory/clusters.h"
#include "ekstagd/inventory/instance_types.h"
#include "ekstagd/inventory/nodegroups.h"
#include "ekstagd/inventory/searches.h"
#include "ekstagd/inventory/surveys.h"
#include "ekstagd/inventory/templates.h"

struct inventory {
    struct env *env;

    /* Sources. */
    struct clusters clusters;
    struct nodegroups nodegroups;
    struct templates templates;
    struct instance_types instance_types;

    /* Tags in place. A type has searches or children, by how it is found, once anything has asked for them. */
    struct store store;
    struct asgs asgs;
    struct searches *searches[RESOURCE_TYPE_COUNT];
    struct children *children[RESOURCE_TYPE_COUNT];
    struct surveys surveys;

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

struct searches *inventory_searches(struct inventory *inventory, enum resource_type type);

/* Has the parent's children of the types in `running` listed, if `now`; and no others from now on. */
void inventory_want_children(struct inventory *inventory, struct resource *parent, unsigned running, bool now);

/* Whether a resource of this type that the store does not have could be read by its id, and would be looked at. */
bool inventory_looks_for(const struct inventory *inventory, enum resource_type type);

/* Whether one with these tags would then be kept. */
bool inventory_would_keep(const struct inventory *inventory, enum resource_type type, const char *id,
                          const struct tagset *tags);

/* Marks as gone the resources that nobody subscribes to any more. */
void inventory_sweep(struct inventory *inventory);

/* Starts the reads that wait and may start. */
void inventory_send(struct inventory *inventory, const struct backlog *backlog);

/* In a single pass: nothing is in flight or waiting. */
bool inventory_is_idle(const struct inventory *inventory);
