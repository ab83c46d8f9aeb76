/*
 * max_removals, for one target. Under a limit, a group's losses wait until the guard has cleared them:
 *
 *   a loss is seen -> every group's sources are read again -> count -> within the limit: cleared
 *                                    ^                          |
 *                                    +---- the count falls ---- over it: all are held
 */
#pragma once

#include "ekstagd/reconcile/roster.h"

/* Set the first member, and zero the others. */
struct guard {
    struct rosters *rosters;
    size_t held, allowed; /* pairs of group and key; both 0 unless there is a hold */
    bool surveyed;        /* every group has been compared under this configuration, or has failed */
    double many_at;       /* wall time of the last removals.many; 0 if there was none */

    bool warned_of_many;
    bool is_counting;
    double counting_since; /* 0 for the first count, to which every read is fresh */
    bool has_reread;       /* for this count */
    double reread_after;
    struct timer *timer;
    double logged_at;

    /* Cleared by counts that missed some group, or earlier in a single pass. */
    size_t spent;
    double spent_at;
};

/* After the groups have been configured. */
void guard_configure(struct guard *guard);

/* No group may be marked; it marks those whose losses it clears or holds. A single pass calls it only when idle. */
void guard_advance(struct guard *guard);

/* The target leaves the scope, so a hold is logged as over. */
void guard_retire(struct guard *guard);
void guard_done(struct guard *guard);
