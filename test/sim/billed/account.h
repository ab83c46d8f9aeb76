/* An account with the cluster "prod", what it bills, and what only looks as if it did. Every write is judged here. */
#pragma once

#include "ekstagd/core/tagset.h"

enum item_type {
    ITEM_NODE,
    ITEM_DISK, /* it ends with its node */
    ITEM_VOLUME,
    ITEM_SNAPSHOT,
    ITEM_BALANCER,
    ITEM_CLASSIC,
    ITEM_LOG_GROUP,
    ITEM_TYPE_COUNT,
};

enum standing {
    OWNED,
    UNTIED,
    SHARED,
    DOUBLE,
    FOREIGN,
};

struct item {
    enum item_type type;
    enum standing standing;
    char id[96];
    const char *namespace;
    struct item *parent; /* its node, or the volume that it is a snapshot of */
    struct tagset tags, theirs;
    double attached_until; /* of a volume: to one of the cluster's nodes */
    bool gone;
};

extern struct account {
    VEC(struct item *) items;
    const char *cost; /* the cluster's tag; may be NULL */
    VEC(struct past_cost {
        const char *value;
        double until;
    })
    past_costs;
    double paused_since; /* 0 if it is not */
    double fault_chance;
    unsigned page_size;
} account;

/* The configuration that the checks assume. */
extern const char *const account_rules;

struct item *account_add(enum item_type type, enum standing standing, struct item *parent);
void account_remove(struct item *item);
void account_attach(struct item *volume, struct item *node);
void account_set_cost(const char *value);
void account_empty(void);

/* NULL if there is none. */
struct item *account_pick(enum item_type type);
struct item *account_find(const char *id);

/* A NULL value removes the key. Call account_check_marker once a call's tags are all in. */
void account_write(struct item *item, const char *key, const char *value);
void account_check_marker(const struct item *item);

/* Every resource that the cluster has now has its tags. */
void account_check_done(void);
