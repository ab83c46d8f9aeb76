/* The planner: from a desired set and the tags in place to changes. It knows no clock, log or I/O. */
#pragma once

#include "ekstagd/core/marker_plan.h"

enum action {
    ACTION_ADD,
    ACTION_UPDATE,
    ACTION_REMOVE,
    ACTION_ADOPT,
    ACTION_RELEASE, /* the tag stays, and is no longer ours */
    ACTION_COUNT,
};

/* "add", and "tag.added". */
const char *action_name(enum action action);
const char *action_event_name(enum action action);

/* How a change may lose something. A repair does not. */
enum loss {
    LOSS_NONE,
    LOSS_REMOVAL,   /* also where the launch template's value comes back */
    LOSS_OVERWRITE, /* of someone else's value */
    LOSS_REWRITE,   /* of ours, with one that no source brought */
    LOSS_MAPPED,    /* of ours, with one that a mapping gives: either it has changed, or its source has */
    LOSS_COPIED,    /* of ours, with a source's: one that has changed, or a later one that has been uncovered */
    LOSS_FLAG,      /* of the launch flag, so that new nodes lose the tag */
};

struct change {
    enum action action;
    enum skip_reason skipped;
    const char *key;
    const struct tag *old;         /* NULL if absent, and for a release that must follow the setting of `new` */
    const struct desired_tag *new; /* NULL for a removal, a claim, and any other release */
    bool was_owned;
    bool was_hinted; /* or the marker does not say */
    enum loss loss;

    /* Of a skip; either may be NULL. */
    const char *why;   /* static; a clause that says more than its reason */
    const char *rival; /* the owner whose marker has the key */
};

/* For what follows the key, which would otherwise change at each retry, or take turns with it for room. */
static inline bool skip_counts_as_set(const struct change *skip)
{
    return skip->new &&
           (skip->skipped == SKIP_REFUSED || skip->skipped == SKIP_CONTESTED || skip->skipped == SKIP_NO_ROOM);
}

/* It sets a tag that is someone else's. */
static inline bool change_takes_over(const struct change *change)
{
    return change->action == ACTION_UPDATE && !change->was_owned;
}

/* Borrows from its input. */
struct plan {
    VEC(struct change) changes; /* sorted by key */
    VEC(struct change) skipped; /* sorted by key; what the desired set skipped is not repeated */
    VEC(struct change) claims;  /* for each update of a tag not yet ours, the adoption that the marker makes of it */
    char marker_key[MARKER_KEY_SIZE];
    char marker[MARKER_VALUE_SIZE]; /* what it should say once the removals are done; empty if it should be absent */
    bool marker_differs;
    struct marker_plan marker_plan;
    bool marker_stays_behind;     /* a new instance would have no room for it */
    bool uses_gift;               /* it depends on a node's launch template */
    bool is_partial;              /* for its caller to set: some key waits for a source */
    bool read_only;               /* a marker has a newer format; the plan is empty */
    size_t free_slots;            /* once the plan is carried out */
    struct desired restored;      /* what GOAL_UNDO desires */
    struct desired_tag *adjusted; /* what the launch template makes of some desired tags */
};

void plan_make(const struct plan_input *input, struct plan *plan);
bool plan_is_empty(const struct plan *plan);
void plan_done(struct plan *plan);
