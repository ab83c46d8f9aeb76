/* Reads resources by id, a call at a time. Where one that is gone fails its whole call, that call is halved. */
#pragma once

#include "ekstagd/aws/join.h"
#include "ekstagd/aws/listing.h"
#include "ekstagd/core/kinds.h"
#include "ekstagd/inventory/env.h"

/* For each call that succeeds. Those of `ids` that it has not found are gone. */
typedef void id_read_fn(void *context, const struct strvec *ids, struct listing *found, double began);

/* Set the members down to `context`, and zero the others. It must not move once it has started. */
struct id_read {
    struct env *env;
    enum resource_type type;
    enum aws_priority priority;
    id_read_fn *absorb;
    void *context;

    struct join *join;
    VEC(struct strvec) waiting; /* the ids of each call to come; the last goes first */
    struct listing_filter filter;
    double began;
    struct error *error; /* that ended it early */
};

/* Copies the ids. The join waits for its calls. */
void id_read_start(struct id_read *reading, struct join *join, const struct strvec *ids);

/* The join must have drained, or been freed. */
void id_read_done(struct id_read *reading);
