/* The resources of one type that are found through a parent. They are listed when asked for, many parents a call. */
#pragma once

#include "ekstagd/inventory/listing_calls.h"
#include "ekstagd/inventory/store.h"

struct children {
    struct store *store;
    struct listing_calls calls;
    struct strvec wanted; /* the parents' ids, in the order of asking */
    struct strvec urgent; /* the same, of those that a message led to */
    double queued_at;     /* of the earliest such message */
    struct error *error;  /* the last; each parent's `children_unread` says whether it is concerned */
};

void children_init(struct children *children, struct store *store, enum resource_type type);
void children_done(struct children *children);

void children_want(struct children *children, struct resource *parent);
bool children_are_idle(const struct children *children);

/* Whether more than a call's worth waits, and the calls are being answered in good time. */
bool children_are_catching_up(const struct children *children);

/* Starts the calls that may start, and says when to ask again. */
double children_send(struct children *children, bool writes_wait);

/* Takes in a read for these parents that began at `began`. */
void children_absorb(struct children *children, const struct strvec *parent_ids, struct listing *found, double began);
