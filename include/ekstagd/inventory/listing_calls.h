/*
 * The listings of one type of resource that are in flight, and when the next may start. They go one after another, and
 * only when what the last one found has been written, so that tags are still fresh when their write has its turn. A
 * slow call or a long backlog delays the next for a moment only.
 */
#pragma once

#include "ekstagd/aws/listing.h"
#include "ekstagd/inventory/env.h"

struct listing_call;

/* Exactly one of `found` and `error` is NULL. The call is freed afterwards. */
typedef void listing_done_fn(void *context, const struct listing_call *call, struct listing *found,
                             const struct error *error);

struct listing_calls {
    struct env *env;
    enum resource_type type;
    listing_done_fn *done;
    void *context;

    LIST_HEAD(, listing_call) in_flight;
    size_t counts[AWS_PRIORITY_COUNT];
    double last_activity; /* when a routine one last began or ended */
};

struct listing_call {
    struct listing_calls *calls;
    struct listing_filter filter; /* it owns the name too; the values are sorted */
    enum aws_priority priority;
    double began;
    double queued_at; /* above 0 if a message led to it; its starter may set that */
    struct pager *pager;
    LIST_ENTRY(listing_call) link;
};

/* INFINITY if too many are in flight. An urgent one waits for nothing else. */
double listing_calls_next_at(const struct listing_calls *calls, enum aws_priority priority, bool writes_wait);

/* Copies the filter's name, and takes its values. */
struct listing_call *listing_calls_start(struct listing_calls *calls, const char *filter, struct strvec *values,
                                         enum aws_priority priority);

/* Cancels those in flight. */
void listing_calls_done(struct listing_calls *calls);
