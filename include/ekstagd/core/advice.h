/* What would give a resource a good value of a required key. */
#pragma once

#include "ekstagd/core/coverage.h"
#include "ekstagd/core/plan.h"

/* Borrowed for one call. */
struct gap_facts {
    const char *key;
    enum shortfall shortfall;
    enum group_kind kind;
    enum resource_type type;
    bool by_attachment, paused;
    bool needs_rule;             /* none selects its group; `policy` is as it would be with one */
    unsigned types_with_gaps;    /* in its cluster and kind, so that one setting can close them all */
    const struct policy *policy; /* of its group */
    const struct protection *protection;
    const struct mapping_input *sources; /* with the tags in place */
    const struct desired *desired;       /* for this resource, before the launch flag has had its say */
    const struct plan *plan;             /* towards that */
};

/* Adds one sentence for each thing that is to be done. */
void advice_for_gap(const struct gap_facts *gap, struct strvec *advice);

#define ADVICE_FOR_AUTO_MODE_BALANCERS                                                                                 \
    "Tag Auto Mode's load balancers through their Ingress or Service: with spec.tags of its IngressClassParams, or "   \
    "the annotation service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags. A tag from outside may "    \
    "block Auto Mode's own changes."

/* For what no rule can reach; NULL if one can. */
const char *advice_for_outsider(enum standing standing);

/* Whether two keys differ only in case, in signs, or by one slip of the hand. */
bool keys_look_alike(const char *left, const char *right);
