/* Changes that were made, in any order, summed up as one reversal for each resource and key. */
#pragma once

#include "ekstagd/core/kinds.h"
#include "ekstagd/core/reversal.h"

#include <stdint.h>

/* The cluster and the group are no part of what identifies a resource, which may move from one to another. */
struct history_place {
    const char *account, *region, *cluster, *group, *resource;
    enum group_kind kind;
    enum resource_type type;
};

struct past_change {
    struct history_place place;
    const char *key;
    struct tag_state before, after;
    bool is_unconfirmed, is_on_former_disk;
    double time;
    const char *run; /* may be NULL */
    uint64_t seq;    /* of its event; 0 if it has none */
    size_t order;    /* decides between equal times; history_add sets it */
};

struct past_resource {
    struct history_place place; /* as of its last change */
    struct reversals reversals;
    bool was_a_disk; /* of a node */
};

/* Zero-initialise it. It owns all that it holds. */
struct change_history {
    VEC(struct past_change) changes;     /* until history_sum_up */
    VEC(struct past_resource) resources; /* from then on; sorted by place */
    struct tag_state *states;            /* that their reversals point at */
    void *texts;                         /* a search tree, so that each string is kept once */
};

/* Copies the change. */
void history_add(struct change_history *history, struct past_change change);

/* Call it once, after the last history_add. */
void history_sum_up(struct change_history *history);

/* NULL if nothing is to go back there. */
const struct past_resource *history_find(const struct change_history *history, const struct history_place *place);

/* Whether it shows that the volume was a node's disk. After a purge nothing else does. */
bool history_has_disk(const struct change_history *history, const char *id);

void history_done(struct change_history *history);
