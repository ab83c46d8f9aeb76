/*
 * The resources of one type that are found by tag. Each search, for one key and value, is made once per `refresh` while
 * anyone subscribes to it. The one that has been due longest goes first, and small ones share a call. The store holds
 * what some search covers, and nothing else.
 */
#pragma once

#include "ekstagd/inventory/listing_calls.h"
#include "ekstagd/inventory/poll.h"
#include "ekstagd/inventory/store.h"

#define TAG_FILTER_PREFIX "tag:"

struct search {
    struct poll poll;
    const char *key; /* static */
    char *value;
    size_t size;      /* what it last found */
    double wanted_at; /* above 0: it is due since then, whatever its period */
    bool urgent;
    const struct listing_call *call; /* in flight */
};

struct searches {
    struct store *store;
    struct listing_calls calls;
    VEC_FIELDS(struct search *);          /* sorted by key and value */
    VEC(const char *) keys;               /* that any has had */
    double typical_size;                  /* a guess, for one that has not been made */
    double first_due[AWS_PRIORITY_COUNT]; /* none is due before */
    bool dropped;                         /* one has lost its last subscriber, and what it found is still there */
    bool errors_changed;                  /* cleared by whoever takes the news */
};

struct subscription {
    struct watcher watcher;
    struct searches *searches;
    struct search *search;
};

struct subscriptions {
    VEC_FIELDS(struct subscription *);
};

void searches_init(struct searches *searches, struct store *store, enum resource_type type);

/* Nobody may be subscribed. */
void searches_done(struct searches *searches);

/* Starts the calls that may start, and says when to ask again. */
double searches_send(struct searches *searches, bool writes_wait, bool urgent_only);

/* Marks as gone what no search covers any more. */
void searches_sweep(struct searches *searches);

/* The search that would find a resource with these tags, or NULL. */
struct search *searches_covering(const struct searches *searches, const struct tagset *tags);

/* Takes in a read by tag or by id, with its values sorted, that began at `began`. */
void searches_absorb(struct searches *searches, const struct listing_filter *filter, struct listing *found,
                     double began);

/* Has the search made by a read that begins from now on. */
void searches_want(struct searches *searches, struct search *search, enum aws_priority priority);

/* After a reload, which may have changed `refresh`. */
void searches_reconsider(struct searches *searches);

/* A search that is new is wanted. `mark` may be NULL. */
struct subscription *subscription_open(struct searches *searches, const char *key, const char *value,
                                       struct mark *mark);

void subscriptions_close(struct subscriptions *subscriptions);
