/*
 * Finds the changes in ekstagd's JSON log, in "journalctl -o json" and in the JSON output of its commands, mixed in any
 * order and with any other lines. See docs/undo.md.
 */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/core/history.h"

#include <stdio.h>

#define HISTORY_LINE_LIMIT_MIB 16
#define HISTORY_CHANGE_LIMIT 1000000 /* of one key on one resource, within the span */

/* Why the history is less than what happened. */
enum gap {
    GAP_DROPPED,
    GAP_UNREADABLE,
    GAP_NO_IDS,
    GAP_NO_DETAIL,
    GAP_NO_TIME,
    GAP_OTHER_OWNER,
    GAP_COUNT,
};

const char *gap_name(enum gap gap);

/* A clause for people. */
const char *gap_meaning(enum gap gap);

struct history_reading {
    const char *owner; /* whose changes are wanted */
    double since;      /* seconds since the epoch; 0 takes all */
    size_t change_limit;

    struct change_history history; /* summed up; call history_done whatever the outcome */
    struct {
        size_t records, first_line;
    } gaps[GAP_COUNT];
};

/* Reads to the end. False if the input is past a limit, cannot be read, or has nothing of ekstagd's in it. */
MUST_USE bool history_read(FILE *input, struct history_reading *reading, struct error *error);
