/* The changes that AWS has refused on one resource. Each is tried again at growing intervals, up to an hour. */
#pragma once

#include "ekstagd/core/plan.h"
#include "ekstagd/state/backoff.h"

struct refusal {
    char *key, *value; /* no value: the removal was refused */
    struct backoff backoff;
};

/* Zero-initialise it. */
struct refusals {
    VEC_FIELDS(struct refusal);
};

void refusals_note(struct refusals *refusals, const struct timing *timing, const char *key, const char *value,
                   struct failure *failure);

/* Drops those that no longer stand in the way of anything in `plan`. */
void refusals_prune(struct refusals *refusals, const struct plan *plan);
void refusals_done(struct refusals *refusals);
