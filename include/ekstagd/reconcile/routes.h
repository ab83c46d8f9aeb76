/* From the configured targets and the discovered accounts to routes, which it owns. */
#pragma once

#include "ekstagd/reconcile/discovery.h"
#include "ekstagd/reconcile/route.h"

struct discoveries {
    VEC_FIELDS(struct discovery *);
};

/* Its owner sets `common`, and zeroes the others. */
struct routes {
    struct route_common *common;
    VEC_FIELDS(struct route *); /* in the order of the targets */
    VEC(struct route *) index;  /* the same, by identity and named region */
    struct discoveries discoveries;
};

/* Puts the configuration in force, keeping what is known. If the AWS settings are wrong, nothing changes. */
MUST_USE bool routes_configure(struct routes *routes, const struct config *config, struct error *error);

/* Follows what routes and discoveries have learnt. Targets that it does not concern are left alone. */
void routes_update(struct routes *routes);
bool routes_are_idle(const struct routes *routes);
void routes_done(struct routes *routes);
