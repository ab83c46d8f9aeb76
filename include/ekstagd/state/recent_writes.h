/* The writes to one resource that reads may not show yet, since AWS's reads lag. */
#pragma once

#include "ekstagd/core/step.h"
#include "ekstagd/state/timing.h"

#define LONGEST_READ_LAG 5.0

/* One call, shared by the resources that it named. */
struct past_write;

/* `outcome_unknown`: it failed, and may have been applied all the same. The caller releases its own use. */
struct past_write *past_write_new(const struct step *step, bool outcome_unknown, double now);
void past_write_release(struct past_write **write);

/* Oldest first. Zero-initialise it. */
struct recent_writes {
    VEC_FIELDS(struct past_write *);
};

void recent_writes_add(struct recent_writes *writes, struct past_write *write);

/*
 * Applies to `tags` each write that a read which began at `began` cannot be believed against, and forgets the others.
 * A tag that shows a write whose outcome was unknown is marked as known to be ours.
 */
void recent_writes_correct(struct recent_writes *writes, const struct timing *timing, struct tagset *tags,
                           double began);

/* Whether they have nothing to add to a read that began then. */
bool recent_writes_are_past(const struct recent_writes *writes, const struct timing *timing, double began);

/* From when a read is believed against them all; 0 if there are none. */
double recent_writes_believed_from(const struct recent_writes *writes, const struct timing *timing);

/* From when a read will tell whether a failed call set a key that `marker` does not list; 0 if none may have. */
double recent_writes_certain_at(const struct recent_writes *writes, const struct timing *timing, const char *marker);
void recent_writes_done(struct recent_writes *writes);
