/* One configured identity and region. It learns its account and region; routes that agree share a target. */
#pragma once

#include "ekstagd/reconcile/target.h"

/* What all routes share. It outlives them. */
struct route_common {
    struct common targets;
    size_t routes;
    unsigned long last_serial;
    bool reconfigured;
    void (*located)(void *context); /* a route has learnt its region or its account; takes the targets' context */
};

struct route {
    struct route_common *common;
    unsigned long serial;                                  /* no other route of the process has had it */
    char *profile, *role_arn, *external_id, *named_region; /* as configured; any may be NULL */
    struct strvec clusters;
    bool must_identify; /* another identity may lead to the same account */

    struct aws_session *session;
    struct aws_client *client; /* NULL until the region is known */
    char *region, *account;
    struct target *target; /* NULL until it is located, or while another route does its work */

    bool searching;
    struct pager *pager;
    struct timer *retry_timer;
    struct backoff backoff;
    struct conditions conditions;
};

/* Sends nothing. `region` may be NULL. NULL if the AWS settings are wrong. */
struct route *route_new(struct route_common *common, const struct target_config *config, const char *region,
                        struct error *error);
void route_free(struct route *route);

/* As target_retire. */
void route_retire(struct route *route);

bool route_is_for(const struct route *route, const struct target_config *config, const char *region);
bool route_same_identity(const struct route *left, const struct route *right);

/* Starts whatever lookup is missing, and applies the configured rate limits. */
void route_advance(struct route *route);
bool route_is_located(const struct route *route);
bool route_same_place(const struct route *left, const struct route *right);

/* Nothing is in flight or waiting. */
bool route_is_idle(const struct route *route);

void route_findings(const struct route *route, finding_fn *visit, void *context);
