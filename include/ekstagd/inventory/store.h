/*
 * The resources of one target, by type and id, and the news about them. A resource that is gone stays until
 * store_collect, so whoever borrows it gets to hear first.
 */
#pragma once

#include "ekstagd/aws/listed.h"
#include "ekstagd/inventory/env.h"
#include "ekstagd/state/resource.h"

/* Whether a resource that came in a read of this type is of any interest. */
typedef bool store_keeps_fn(void *context, enum resource_type type, const struct listed *listed);

/* Set the first three members, and zero the others. */
struct store {
    struct env *env;
    store_keeps_fn *keeps;
    void *context;

    struct resources tables[RESOURCE_TYPE_COUNT];    /* which own them */
    struct resources by_parent[RESOURCE_TYPE_COUNT]; /* those that have one; sorted by its id, and then by theirs */
    VEC(struct resource *) news;                     /* each once; its `seen` says what is new */
    bool small_pages;                                /* a full page of instances has proved too large */
};

/* NULL if it is not there, or gone. */
struct resource *store_find(const struct store *store, enum resource_type type, const char *id);

/* Likewise. A snapshot's may be a disk that was found through its node. */
struct resource *store_parent(const struct store *store, const struct resource *child);

/* That instance, if it names this disk or interface as one that ends with it; NULL otherwise. */
struct resource *store_node_with(const struct store *store, const char *node_id, const char *part_id);

/* A node's disk is also kept from the listing of persistent volumes, but only to tell its snapshots of it. */
struct resource *store_listed_disk(const struct store *store, const struct resource *snapshot);

/* A part of `by_parent`, which holds until the store next takes a read. Some may be gone. */
struct resources store_children(const struct store *store, enum resource_type type, const char *parent_id);

bool filter_is_by_id(enum resource_type type, const struct listing_filter *filter);

/* After each page of a long read: lets go of what is not kept, and of all but the id of what is known already. */
void store_thin(const struct store *store, enum resource_type type, struct listed_set *found, double began);

/*
 * Takes a whole read that began at `began`, with the filter's values sorted. What it would have shown, and has not, is
 * gone. `found` keeps its ids, sorted, and the tags that were not taken.
 */
void store_absorb(struct store *store, enum resource_type type, const struct listing_filter *filter,
                  struct listed_set *found, double began);

/* The same for a reply with no tags, which shows only what is gone. */
void store_remove_unlisted(struct store *store, enum resource_type type, struct listed_set *found, double began);

/* Marks as gone those of the type that are no longer kept. */
void store_sweep(struct store *store, enum resource_type type);

/* Adds it to the news. */
void store_note(struct store *store, struct resource *resource);

/* Marks it as gone, unless it was read at `began` or later. Takes NULL. */
void store_remove(struct store *store, struct resource *resource, double began);

/* Clears the news, and frees what is gone. */
void store_collect(struct store *store);
void store_done(struct store *store);
