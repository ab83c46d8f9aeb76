/*
 * The resources that no one tag can find. A survey lists a type for the whole region, once per `refresh` while anyone
 * watches it, and the store keeps what may be a cluster's that is in scope. A type that is named after its cluster has
 * a survey for each.
 */
#pragma once

#include "ekstagd/inventory/clusters.h"
#include "ekstagd/inventory/id_read.h"
#include "ekstagd/inventory/store.h"

struct survey {
    struct poll poll;
    struct store *store;
    const struct clusters *clusters;
    enum resource_type type;
    char *cluster; /* NULL if it is of the whole region */
    bool wanted;   /* a read is to begin from now on, whatever its period */
    bool relisted; /* one has ended, well or not; cleared by whoever takes the news */

    /* The instances that resources without a tie are attached to. */
    size_t hosts_wanted; /* by so many watches */
    struct tagset hosts; /* from an id to its cluster */
    struct error *hosts_error;

    /* In flight. */
    struct join *join;
    struct listing_filter filter;
    struct id_read id_read;
    struct tagset hosts_found;
};

struct surveys {
    struct store *store;
    const struct clusters *clusters;
    VEC_FIELDS(struct survey *); /* each is freed by the sweep after its last watch */
};

struct survey_watch {
    struct watcher watcher;
    struct survey *survey; /* NULL while it watches none */
    bool wants_hosts;
};

/* The one that finds resources of this type for the cluster, or NULL. */
struct survey *surveys_find(const struct surveys *surveys, enum resource_type type, const char *cluster);

/* Zero-initialise the watch, which must not move afterwards. The survey is wanted anew, as the scope may be wider. */
void surveys_watch(struct surveys *surveys, enum resource_type type, const char *cluster, bool wants_hosts,
                   struct survey_watch *watch, struct mark *mark);
void survey_unwatch(struct survey_watch *watch);

void survey_want(struct survey *survey);

/* Whether a resource with these tags belongs in the store. */
bool survey_keeps(const struct survey *survey, const struct tagset *tags);

/* Takes in a read of these ids. An id_read_fn, whose context is the survey. */
id_read_fn survey_absorb;

/* Starts those that are due, and says when to ask again. */
double surveys_send(struct surveys *surveys);

/* Frees those that nobody watches, and marks what they found as gone. */
void surveys_sweep(struct surveys *surveys);

/* Nobody may be watching. */
void surveys_done(struct surveys *surveys);
