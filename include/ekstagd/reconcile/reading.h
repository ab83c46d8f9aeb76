/* One thing that is polled from AWS: how fresh it is, how the last read went, and when the next is due. */
#pragma once

#include "ekstagd/aws/client.h"

struct target;

struct reading {
    struct target *target;
    struct pager *pager; /* in flight */
    double began;        /* the latest read */
    double read_at;      /* when the last good read began; 0 if there was none */
    double answered_at;  /* when it ended */
    struct error *error; /* of the last read */
    unsigned failures;

    struct timer *timer;
    double due, period, stagger;
    unsigned rounds;
};

enum reading_state {
    READING_GOOD,
    READING_WANTED, /* never read, or too old */
    READING_FAILED,
};

/* `due` fires when it is time for the next routine read. */
void reading_init(struct reading *reading, struct target *target, timer_fn *due, void *context);
void reading_done(struct reading *reading);

/* Does nothing if a read is in flight. `done` must call reading_finish. */
void reading_start(struct reading *reading, const struct aws_operation *operation, const void *arguments,
                   enum aws_priority priority, pager_done_fn *done, void *context);

/* Records the outcome, and schedules the next read: within `period`, or never if that is 0; sooner after a failure. */
void reading_finish(struct reading *reading, const struct error *error, double period);

/* Follows a reloaded configuration. */
void reading_set_period(struct reading *reading, double period);

/* Back to never read, with nothing in flight or due. */
void reading_forget(struct reading *reading);

/* With `since` above 0, only a read that began no earlier, and has not since grown old, is good. */
enum reading_state reading_state(const struct reading *reading, double since);

/* Seconds for which a source that was read for a write may still be written from. */
#define SOURCE_SHELF_LIFE 60.0
