/*
 * Finds the changes in ekstagd's JSON log, in "journalctl -o json" and in the JSON output of its commands, mixed in any
 * order and with any other lines. See docs/recovery.md.
 */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/core/gaps.h"
#include "ekstagd/core/history.h"
#include "ekstagd/core/selection.h"

#include <stdio.h>

#define HISTORY_CHANGE_LIMIT 1000000 /* of one key on one resource, within the span and the selection */

/* It borrows what it is given. */
struct history_reading {
    const char *owner; /* whose changes are wanted */
    double since;      /* seconds since the epoch; 0 takes all */
    struct selection only;
    struct strvec clusters; /* globs of those that a pause must cover */
    size_t change_limit;

    struct change_history history; /* summed up; call history_done whatever the outcome */
    struct gaps gaps;
};

/* Reads to the end. False if the input is past a limit, cannot be read, or has nothing of ekstagd's in it. */
MUST_USE bool history_read(FILE *input, struct history_reading *reading, struct error *error);
