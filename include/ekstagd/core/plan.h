/* The planner: from a desired set and the tags in place to changes. It knows no clock, log or kind of resource. */
#pragma once

#include "ekstagd/core/desired.h"
#include "ekstagd/core/ownership.h"
#include "ekstagd/core/reversal.h"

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

enum plan_goal {
    GOAL_SYNC,
    GOAL_UPSERT,  /* never removes a tag */
    GOAL_PURGE,   /* as GOAL_SYNC, and gives up protected keys, so that the marker can go */
    GOAL_RELEASE, /* removes the marker and nothing else */
    GOAL_UNDO,    /* follows `reversals` in place of `desired`, and leaves every other key alone */
};

/* A change that must wait: setting this key to this value, or removing it if the value is NULL. */
struct hold {
    const char *key, *value;
    enum skip_reason reason;
};

struct holds {
    VEC_FIELDS(struct hold);
};

struct plan_input {
    const char *owner;
    const struct desired *desired;
    const struct tagset *in_place;
    const struct protection *protection;
    enum on_conflict on_conflict;
    enum plan_goal goal;
    const struct holds *holds;      /* may be NULL */
    const struct tagset *inherited; /* may be NULL; keys in place that are ours to claim, whatever on_conflict says */
    enum skip_reason losses_wait;   /* unless SKIP_NONE, why every loss must wait */
    const struct reversals *reversals;
};

struct change {
    enum action action;
    enum skip_reason skipped;
    const char *key;
    const struct tag *old;         /* NULL if absent, and for a release that must follow the setting of `new` */
    const struct desired_tag *new; /* NULL for a removal, a claim, and any other release */
    bool was_owned;
    bool is_loss; /* a tag goes, or someone else's value does */
};

/* Borrows from its input. */
struct plan {
    VEC(struct change) changes; /* sorted by key */
    VEC(struct change) skipped; /* sorted by key; what the desired set skipped is not repeated */
    VEC(struct change) claims;  /* for each update of a tag not yet ours, the adoption that the marker makes of it */
    char marker_key[MARKER_KEY_SIZE];
    char marker[MARKER_VALUE_SIZE]; /* what it should say once the removals are done; empty if it should be absent */
    bool marker_differs;
    bool read_only;          /* a marker has a newer format; the plan is empty */
    size_t free_slots;       /* once the plan is carried out */
    size_t losses;           /* among the changes */
    struct desired restored; /* what GOAL_UNDO desires */
};

void plan_make(const struct plan_input *input, struct plan *plan);
bool plan_is_empty(const struct plan *plan);
void plan_done(struct plan *plan);
