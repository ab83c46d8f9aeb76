/* What the simulator prints: a broken promise, a trace, and its totals. */
#pragma once

#include "ekstagd/base/alloc.h"

#include <stdbool.h>

/* Over all the runs of this process. Windows are the widest seen, in seconds: with no recent fault, and with any. */
struct measures {
    double calm_overwrite_window, overwrite_window; /* from someone else's setting a key to our taking it */
    double calm_source_window, source_window;       /* from a source's change to a write that did not know of it */
    unsigned long requests, writes, orphans;
};

extern struct measures measures;

/* A failure will name the run as `name`, and the arguments that replay it. */
void report_begin(const char *name, const char *arguments);
void report_enable_trace(void);

/* Says what went wrong and how to replay it, and ends the process. */
_Noreturn void broken(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints a line, if a trace was asked for. */
void trace(const char *format, ...) PRINTF_LIKE(1, 2);
bool is_tracing(void);
