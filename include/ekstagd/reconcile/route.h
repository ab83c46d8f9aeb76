/* One configured identity and region. It learns its account and region; routes that agree share a target. */
#pragma once

#include "ekstagd/aws/pager.h"
#include "ekstagd/reconcile/conditions.h"
#include "ekstagd/reconcile/setback.h"

struct target_config;

struct route {
    struct fleet *fleet;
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
    struct setback setback;
    struct conditions conditions;
};

/* Sends nothing. `region` may be NULL. NULL if the AWS settings are wrong. */
struct route *route_new(struct fleet *fleet, const struct target_config *config, const char *region,
                        struct error *error);
void route_free(struct route *route);

bool route_is_for(const struct route *route, const struct target_config *config, const char *region);
bool route_same_identity(const struct route *left, const struct route *right);

/* Starts whatever lookup is missing, and applies the configured rate limits. */
void route_advance(struct route *route);
bool route_is_located(const struct route *route);
bool route_same_place(const struct route *left, const struct route *right);

/* Nothing is in flight or waiting. */
bool route_is_idle(const struct route *route);

void route_findings(const struct route *route, finding_fn *visit, void *context);
