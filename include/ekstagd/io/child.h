/* Runs a program for its standard output, without blocking the loop. Its input and its error output are /dev/null. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/error.h"
#include "ekstagd/base/vec.h"
#include "ekstagd/io/loop.h"

struct child;

/* Past either, the program is killed, with its process group. */
struct child_limits {
    size_t output;
    double seconds;
};

/* Fires once, from the loop, when the child is gone. It gives `output` after exit status 0, and otherwise `error`. */
typedef void child_done_fn(void *context, const struct buf *output, const struct error *error);

/* The first word is looked up on PATH; there is no shell. NULL if it cannot be started. */
struct child *child_start(struct loop *loop, const struct strvec *words, struct child_limits limits,
                          child_done_fn *done, void *context, struct error *error);

/* Kills it; `done` will not fire. Takes NULL. */
void child_cancel(struct child *child);
