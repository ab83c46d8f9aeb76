/*
 * One request, to its end: rate limit, credentials, sign, send, classify, back off.
 *
 *     queued -> credentials -> in flight -> done
 *        ^                         |
 *        +-------- back-off <------+
 */
#pragma once

#include "ekstagd/aws/channel.h"

struct call;

/* Pointers are borrowed until the end. */
struct call_plan {
    struct channel *channel;
    const struct aws_operation *operation;
    const struct aws_request *request; /* read at each attempt */
    enum aws_priority priority;
    unsigned attempts_spent; /* by earlier calls that share this one's allowance */

    /* Judges a reply with status 200. False, with what is wrong with it, makes this a failed attempt. */
    bool (*accept)(void *context, const struct buf *body, struct error *error);

    /* Fires once, from the loop; the call is gone by then. `error` is NULL on success. */
    void (*done)(void *context, const struct error *error);
    void *context;
};

/* With a `turn`, a granted ticket of the channel's limiter, it takes that grant and does not queue. */
struct call *call_start(const struct call_plan *plan, struct ticket *turn);

/* Synchronous: `done` will not fire. Takes NULL. */
void call_cancel(struct call *call);
