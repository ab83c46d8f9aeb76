/* One identity and region. It learns its account and region; routes that agree share a target. */
#pragma once

#include "ekstagd/reconcile/lookup.h"

struct route {
    unsigned long serial; /* no other route of the process has had it */
    struct identity *identity;
    char *named_region; /* NULL for the default */

    /* Set by its owner. */
    struct scope scope;
    size_t position; /* in the order of the targets */

    struct aws_client *client; /* NULL until the region is known */
    char *region;
    struct target *target; /* NULL until it is located, or while another route does its work */

    struct region_search *search;
    struct pager *pager;
    struct lookup lookup;
};

/* Takes one use of the identity, and sends nothing. `region` may be NULL. NULL if the AWS settings are wrong. */
struct route *route_new(struct route_common *common, struct identity *identity, const char *region,
                        struct error *error);
void route_free(struct route *route);

/* As target_retire. */
void route_retire(struct route *route);

/* Starts whatever lookup is missing. */
void route_advance(struct route *route);

/* Applies the configured rates, and its share of the reads in flight. */
void route_set_limits(struct route *route);
bool route_is_located(const struct route *route);

/* For located routes: 0 if they lead to one account and region. */
int route_compare_places(const struct route *left, const struct route *right);

/* Nothing is in flight or waiting. */
bool route_is_idle(const struct route *route);
