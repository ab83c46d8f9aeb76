/*
 * The listings of one type of resource. A listing is a filter that is polled while anyone subscribes to it. The one
 * that has been due longest goes first, and small ones share a call. A type that is found through a parent has none:
 * it is read when its parent has been, many parents a call.
 *
 * Calls go one after another, and only when what the last one found has been written, so that tags are still fresh
 * when their write has its turn. A slow call or a long backlog delays the next for a moment only.
 */
#pragma once

#include "ekstagd/core/controller_tags.h"
#include "ekstagd/inventory/fetch.h"
#include "ekstagd/inventory/poll.h"

#define ASG_NAME_FILTER TAG_FILTER_PREFIX ASG_NAME_KEY

struct listing_call;

struct listing {
    struct poll poll;
    const char *filter; /* static. If it is NULL, the value is a name, or is NULL for the whole region */
    char *value;
    size_t size;      /* what it last found */
    double wanted_at; /* above 0: it is due since then, whatever its period */
    bool urgent;
    const struct listing_call *call; /* in flight */
};

/* Set the first two members, and zero the others. It must not move afterwards. */
struct listings {
    struct store *store;
    enum resource_type type;

    VEC_FIELDS(struct listing *); /* sorted by filter and value */
    double typical_size;          /* a guess, for one that has not been made */
    double quiet_until;           /* none is due before */
    bool dropped;                 /* one has lost its last subscriber, and what it found is still there */
    bool ended;                   /* one has, well or not; cleared by whoever takes the news */

    struct strvec parents[AWS_PRIORITY_COUNT]; /* whose children are wanted, in the order of asking */
    double queued_at;                          /* of the earliest message that led to the urgent ones */
    struct error *children_error;              /* the last; each parent's `children_unread` says if it is concerned */

    LIST_HEAD(, listing_call) calls;
    size_t call_counts[AWS_PRIORITY_COUNT];
    double last_activity; /* when a routine call last began or ended */
};

struct subscription {
    struct watcher watcher;
    struct listings *listings;
    struct listing *listing;
};

struct subscriptions {
    VEC_FIELDS(struct subscription *);
};

/* What a routine listing gives way to, for a while. */
struct listing_delays {
    bool writes;   /* of its type wait */
    bool siblings; /* more listings are about to be asked for, which could share its call */
    bool parents;  /* which say what it is to keep, are being read */
    bool children; /* of the last one are still being read */

    double parents_ended; /* a listing that was due by then does not wait for a further round of them */
};

/* Starts the calls that may start, and says when to ask again. */
double listings_send(struct listings *listings, struct listing_delays delays);

/* Has it made by a read that begins from now on. */
void listings_want(struct listings *listings, struct listing *listing, enum aws_priority priority);

/* NULL if there is none. */
struct listing *listings_find(const struct listings *listings, const char *filter, const char *value);

void listings_want_children(struct listings *listings, struct resource *parent);

/* Whether more than a call's worth of those waits, and the calls are being answered in good time. */
bool listings_are_catching_up(const struct listings *listings);
bool listings_are_idle(const struct listings *listings);

/* Nobody may be subscribed. */
void listings_done(struct listings *listings);

/* A listing that is new is wanted. `mark` may be NULL. */
struct subscription *subscriptions_add(struct subscriptions *subscriptions, struct listings *listings,
                                       const char *filter, const char *value, struct mark *mark);
void subscriptions_close(struct subscriptions *subscriptions);
