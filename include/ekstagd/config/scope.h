/* The clusters that are in scope in one account and region: those of each entry of `targets` that leads there. */
#pragma once

#include "ekstagd/config/settings.h"

/* The entries are borrowed. */
struct scope {
    VEC_FIELDS(const struct target_config *);
};

bool scope_equal(const struct scope *left, const struct scope *right);

/* Some entry includes the cluster, and does not exclude it. */
bool scope_has(const struct scope *scope, const char *cluster);

/* Such an entry gives its very name, so it must exist. It need not in each account of an organization. */
bool scope_names(const struct scope *scope, const char *cluster);

/* Whether it takes a listing to know the clusters. */
bool scope_needs_listing(const struct scope *scope);

/* The shortest `refresh` of the entries if all are organizations, and otherwise 0. */
double scope_discovery_period(const struct scope *scope);
