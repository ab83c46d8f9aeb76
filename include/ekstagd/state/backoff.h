/* A failure, and when to try again. Zero-initialise it. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/state/timing.h"

#define BACKOFF_LONGEST_WAIT 300.0

/* One failure, which hundreds of resources may share. They then also share its jitter, and are retried together. */
struct failure {
    struct error error;
    double chance; /* uniform in [0, 1) */
    unsigned users;
};

struct failure *failure_new(const struct error *error, double chance);

/* Gives up one use, and clears the pointer, which may be NULL. */
void failure_release(struct failure **failure);

struct backoff {
    struct failure *failure; /* NULL if there is none */
    unsigned failures;
    bool reported;   /* false while a passing fault is getting its quick retries */
    double retry_at; /* INFINITY once a single pass has given up */
};

/* Waits one `interval`, then twice as long each time, up to `longest` seconds. A single pass gives up. */
void backoff_note(struct backoff *backoff, const struct timing *timing, struct failure *failure, double longest);

/* For a write, which the call does not retry: the first few waits after a passing fault are short. */
void backoff_note_write(struct backoff *backoff, const struct timing *timing, struct failure *failure);

/* Waits until then for the outcome of an earlier write to show. It counts as no further failure. */
void backoff_await_outcome(struct backoff *backoff, double until);

/* After a reload: waits no longer than it would have under this timing. */
void backoff_shorten(struct backoff *backoff, const struct timing *timing);

/* NULL if there is none. One that waits has an error. */
const struct error *backoff_error(const struct backoff *backoff);
bool backoff_waits(const struct backoff *backoff, double now);
void backoff_clear(struct backoff *backoff);
