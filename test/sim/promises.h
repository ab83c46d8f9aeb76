/* The checks. They judge each write by what really happened, and share no code with the planner. */
#pragma once

#include "sim/cloud.h"

/* The widest that each window has been, in seconds, and how much was done; over all the runs of this process. */
struct measures {
    double overwrite_window;                          /* from someone else's setting a key to our taking it */
    double source_window;                             /* from a source's change to a write that did not know of it */
    double calm_overwrite_window, calm_source_window; /* the same, with no recent fault */
    unsigned long requests, writes, faults, orphans;
};

extern struct measures measures;

/* One call's effect on one resource. */
struct write {
    unsigned process;
    bool keys[KEY_COUNT]; /* that it names */
    bool partial;         /* AWS dropped some of it */
    struct tags after;
};

/* Prints the seed and how to replay it, and ends the process. */
_Noreturn void broken(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints a line, if a replay was asked for. */
void trace(const char *format, ...) PRINTF_LIKE(1, 2);

void promises_begin(unsigned long seed, bool tracing);

/* Call it before any change to the sources or the settings. */
void promises_remember_wishes(void);
void promises_note_fault(bool of_read);

/* Checks the write, and then applies it. */
void promises_check_write(struct thing *thing, const struct write *write);

/* NULL if every resource is as it should be; otherwise what is not. `oldest_process` is the first that still runs. */
const char *promises_find_difference(unsigned oldest_process);

/* Adds the tags that no process can any longer know to be ours. */
void promises_count_orphans(void);
