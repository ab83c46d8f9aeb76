/* Warnings about what a configuration misses, which only the groups that exist can show. Each is a config.warning. */
#pragma once

#include "ekstagd/reconcile/routes.h"

/* Globs that match no cluster and rules that match no group, in any target. Silent if a listing is missing. */
size_t coverage_warn_of_unmatched(const struct routes *routes);

/* The resources of one cluster that carry owned tags, by type. */
struct holding {
    char *account, *region, *cluster;
    size_t resources[RESOURCE_TYPE_COUNT];
};

struct holdings {
    VEC_FIELDS(struct holding);
};

/* Before a reload, and after it: owned tags that it takes out of scope. */
void coverage_note_holdings(const struct routes *routes, struct holdings *holdings);
void coverage_warn_of_stranded(const struct routes *routes, const struct holdings *before);
void holdings_done(struct holdings *holdings);
