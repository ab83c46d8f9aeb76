#include "ekstagd/reconcile/scope.h"

#include "ekstagd/base/text.h"

#include <string.h>

static int compare_name(const void *name, const void *cluster)
{
    return strcmp(name, (*(struct cluster *const *)cluster)->name);
}

struct cluster *scope_find(const struct target *target, const char *name, size_t *index)
{
    return VEC_SEARCH(&target->clusters, name, compare_name, index) ? target->clusters.items[*index] : NULL;
}

bool scope_covers(const struct target *target, const char *cluster)
{
    const char *only = target->fleet->options.mode.only_cluster;
    return (!only || str_eq(only, cluster)) && glob_match_any(&target->patterns, cluster);
}

bool scope_names(const struct target *target, const char *cluster)
{
    return strvec_contains(&target->patterns, cluster);
}

static bool has_glob(const struct target *target)
{
    VEC_EACH (pattern, &target->patterns)
        if (glob_has_wildcard(*pattern))
            return true;
    return false;
}

static void add_if_covered(struct target *target, const char *name)
{
    size_t index;
    if (eks_name_is_valid(name) && scope_covers(target, name) && !scope_find(target, name, &index))
        cluster_new(target, name);
}

static void take_listing(struct target *target, const struct strvec *names)
{
    for (size_t i = target->clusters.len; i-- > 0;) {
        struct cluster *cluster = target->clusters.items[i];
        if (!scope_names(target, cluster->name) && !strvec_contains(names, cluster->name))
            cluster_free(cluster);
    }
    VEC_EACH (name, names)
        add_if_covered(target, *name);
}

static void on_listed(void *context, void *result, const struct error *error)
{
    struct target *target = context;
    target->ties_stale |= target->cluster_listing.read_at == 0;
    reading_finish(&target->cluster_listing, error, target->fleet->config->refresh);
    if (result)
        take_listing(target, result);
    target_log_conditions(target);
}

void scope_list_clusters(void *context)
{
    struct target *target = context;
    if (has_glob(target))
        reading_start(&target->cluster_listing, &eks_list_clusters, NULL, AWS_URGENT, on_listed, target);
}

bool scope_is_known(const struct target *target)
{
    return !has_glob(target) || target->cluster_listing.read_at > 0;
}

void scope_configure(struct target *target)
{
    for (size_t i = target->clusters.len; i-- > 0;)
        if (!scope_covers(target, target->clusters.items[i]->name))
            cluster_free(target->clusters.items[i]);
    VEC_EACH (cluster, &target->clusters)
        cluster_configure(*cluster);

    reading_forget(&target->cluster_listing);
    scope_list_clusters(target);
    VEC_EACH (pattern, &target->patterns)
        add_if_covered(target, *pattern);
}
