/* A step on the way to a target, such as finding an account: how it last failed, the log of that, and the next try. */
#pragma once

#include "ekstagd/reconcile/identity.h"
#include "ekstagd/reconcile/target.h"

/* What all routes and discoveries share. It outlives them. */
struct route_common {
    struct common targets;
    struct identities identities;
    size_t routes;
    unsigned long last_serial;
    bool reconfigured;
    bool needs_accounts;            /* two identities may lead to one account, or the next is true */
    bool rules_need_accounts;       /* some rule matches by account */
    void (*located)(void *context); /* a route or a discovery has learnt something; takes the targets' context */
};

struct lookup {
    struct route_common *common;
    struct timer *timer; /* of the next try; its owner may start it too */
    struct backoff backoff;
    struct conditions conditions; /* empty unless it is failing */
};

void lookup_init(struct lookup *lookup, struct route_common *common, timer_fn *retry, void *context);

/* Logs the failure unless it is old news. A daemon tries again after `wait`, or if that is 0, less and less often. */
void lookup_fail(struct lookup *lookup, struct finding place, const char *subject, const struct error *error,
                 double wait);

/* Says whether the error, from the search for a region, means that the process cannot start; and if so tells it. */
bool lookup_is_hopeless(const struct lookup *lookup, const struct error *error);

/* Logs any failure as over. */
void lookup_clear(struct lookup *lookup);
void lookup_findings(const struct lookup *lookup, finding_fn *visit, void *context);
void lookup_done(struct lookup *lookup);
