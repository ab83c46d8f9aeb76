/* The real world: the libev loop and the curl transport. One for the process; it also ignores SIGPIPE. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/io/loop.h"

struct ev_loop;
struct transport;

struct runtime {
    struct loop *loop;
    struct transport *transport;
    struct ev_loop *ev; /* for watchers of signals and sockets */
};

MUST_USE bool runtime_open(struct runtime *runtime, struct error *error);

/* Runs until runtime_stop is called from a callback. */
void runtime_run(struct runtime *runtime);
void runtime_stop(struct runtime *runtime);

/* Every timer and transfer must have been freed. Takes a zeroed runtime. */
void runtime_close(struct runtime *runtime);
