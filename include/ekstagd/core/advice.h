/* Which settings would put a required key on a resource that lacks it. */
#pragma once

#include "ekstagd/core/desired.h"

/* Borrowed for one call. */
struct gap {
    const char *key;
    enum group_kind kind;
    enum resource_type type;
    bool by_attachment;
    bool needs_rule;               /* none selects its group; `policy` is as it would be with one */
    unsigned types_with_gaps;      /* in its cluster and kind, so that one setting can close them all */
    const struct policy *policy;   /* of its group */
    const struct desired *desired; /* for this resource, before the launch flag has had its say */
};

/* Adds the sentences that are not there yet. */
void advice_for_gap(const struct gap *gap, struct strvec *advice);
void advice_for_left_alone(enum skip_reason reason, struct strvec *advice);
