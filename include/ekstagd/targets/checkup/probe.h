/* Requests that are made only to see the answer. Those of one lane go one after another. */
#pragma once

#include "ekstagd/aws/client.h"
#include "ekstagd/state/check.h"

struct lane;

/* It is the first member of a struct from the heap that holds its arguments. */
struct probe {
    struct aws_client *client;
    const struct aws_operation *operation;
    const void *arguments;

    /* Takes what a pager gives, and adds its checks. False gives up the rest of the lane. */
    bool (*judge)(const struct probe *probe, void *result, const struct error *error, struct checks *checks);
    void (*done)(struct probe *probe); /* frees what it owns, but not itself; may be NULL */
};

/* Its owner sets the first three members, and zeroes the others. It must not move once it has started. */
struct lane {
    struct checks *checks;
    void (*ended)(void *context); /* from the loop */
    void *context;

    VEC(struct probe *) probes; /* it owns them */
    size_t next;
    struct pager *pager;
};

/* False if it has no probe, and then `ended` does not fire. */
bool lane_start(struct lane *lane);
void lane_done(struct lane *lane);
