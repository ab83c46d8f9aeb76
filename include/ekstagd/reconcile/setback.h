/* A failure, and when to try again. Zero-initialise it. */
#pragma once

#include "ekstagd/base/error.h"

#define SETBACK_LONGEST_WAIT 300.0

struct fleet;

struct setback {
    struct error *error; /* NULL if there is none */
    unsigned failures;
    bool lasting;    /* worth reporting: false while a passing fault is getting its quick retries */
    double retry_at; /* INFINITY once a single pass has given up */
};

/* Waits one `interval`, then twice as long each time, up to `longest` seconds. A single pass gives up. */
void setback_note(struct setback *setback, const struct fleet *fleet, const struct error *error, double longest);

/* For a write, which the call does not retry: the first few waits after a passing fault are short. */
void setback_note_write(struct setback *setback, const struct fleet *fleet, const struct error *error);

/* Waits until then for the outcome of an earlier write to show. It counts as no further failure. */
void setback_await_outcome(struct setback *setback, double until);

/* One that waits has an error. */
bool setback_waits(const struct setback *setback, double now);
void setback_clear(struct setback *setback);
