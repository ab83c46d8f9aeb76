#include "ekstagd/config/scope.h"

#include "ekstagd/base/text.h"

#include <math.h>

bool scope_equal(const struct scope *left, const struct scope *right)
{
    for (size_t i = 0; i < left->len && i < right->len; i++)
        if (left->items[i] != right->items[i])
            return false;
    return left->len == right->len;
}

bool scope_has(const struct scope *scope, const char *cluster)
{
    VEC_EACH (entry, scope)
        if (glob_match_any(&(*entry)->clusters, cluster) && !glob_match_any(&(*entry)->exclude_clusters, cluster))
            return true;
    return false;
}

bool scope_names(const struct scope *scope, const char *cluster)
{
    VEC_EACH (entry, scope)
        if (!(*entry)->organization.role_name && strvec_contains(&(*entry)->clusters, cluster) &&
            !glob_match_any(&(*entry)->exclude_clusters, cluster))
            return true;
    return false;
}

bool scope_needs_listing(const struct scope *scope)
{
    VEC_EACH (entry, scope)
        VEC_EACH (pattern, &(*entry)->clusters)
            if ((*entry)->organization.role_name || glob_has_wildcard(*pattern))
                return true;
    return false;
}

double scope_discovery_period(const struct scope *scope)
{
    double period = INFINITY;
    VEC_EACH (entry, scope)
        period = fmin(period, (*entry)->organization.refresh);
    return period;
}
