/* What the planner is given, for one resource. It is all borrowed. */
#pragma once

#include "ekstagd/core/desired.h"
#include "ekstagd/core/marker.h"
#include "ekstagd/core/reversal.h"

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

/* The tags that a launch template gave to a part of a node; or that it gives to an Auto Scaling group's instances. */
struct template_gift {
    enum {
        GIFT_NONE, /* there is no template */
        GIFT_UNREAD,
        GIFT_KNOWN,
        GIFT_LOST, /* a node's version has been deleted */
    } state;
    const struct tagset *tags; /* if they are known */
    bool is_on_its_way;        /* unread, and no read has failed */
};

struct plan_input {
    const char *owner;
    const struct desired *desired;
    const struct tagset *in_place;
    const struct protection *protection;
    enum on_conflict on_conflict;
    enum plan_goal goal;
    const struct holds *holds;             /* may be NULL */
    bool evicts_none;                      /* no tag of ours goes to make room for another */
    const struct reversals *reversals;     /* may be NULL */
    const struct reversals *asg_reversals; /* of the Auto Scaling group that launched it; may be NULL */
    double launched_at;                    /* by the wall clock */

    struct marker_origin origin;
    struct template_gift gift;
    const struct tagset *unfit_for_launch; /* values that are to have no launch flag; may be NULL */
    const struct strvec *unread_hints;     /* globs of the keys that hints may give unseen; may be NULL */
};
