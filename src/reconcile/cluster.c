#include "ekstagd/reconcile/cluster.h"

#include "ekstagd/reconcile/scope.h"
#include "ekstagd/reconcile/sources.h"

#include <string.h>

struct group_key {
    enum group_kind kind;
    const char *name;
};

static int compare_group(const void *key, const void *item)
{
    const struct group_key *wanted = key;
    const struct group *group = *(struct group *const *)item;
    return wanted->kind != group->kind ? (int)wanted->kind - (int)group->kind : strcmp(wanted->name, group->name);
}

struct group *cluster_find_group(const struct cluster *cluster, enum group_kind kind, const char *name, size_t *index)
{
    const struct group_key key = {kind, name};
    return VEC_SEARCH(&cluster->groups, &key, compare_group, index) ? cluster->groups.items[*index] : NULL;
}

struct group *cluster_discover(struct cluster *cluster, enum group_kind kind, const char *name)
{
    size_t index;
    struct group *group = cluster_find_group(cluster, kind, name, &index);
    if (!group && (group = group_new(cluster, kind, name)))
        group_wake(group, target_now(cluster->target));
    return group;
}

bool cluster_is_missing(const struct cluster *cluster)
{
    return cluster->listing.error && cluster->listing.error->kind == ERROR_NOT_FOUND;
}

void cluster_findings(const struct cluster *cluster, finding_fn *visit, void *context)
{
    const struct {
        const char *subject;
        const struct error *error;
    } failures[] = {
        {cluster_is_missing(cluster) ? "find the cluster (check --cluster or `clusters`, and the region)"
                                     : "list the node groups",
         cluster->listing.error},
        {"read the cluster's tags", cluster->description.error},
        {"list Auto Mode's instances", cluster->pools.by_instances.error},
        {"list Auto Mode's launch templates", cluster->pools.by_templates.error},
    };
    struct finding place = target_place(cluster->target);
    place.fields[FIELD_CLUSTER] = cluster->name;
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (!failures[i].error)
            continue;
        struct finding finding = finding_of_error(place, failures[i].subject, failures[i].error);
        visit(context, &finding);
    }
}

void cluster_log_conditions(struct cluster *cluster)
{
    cluster_findings(cluster, conditions_visit, &cluster->conditions);
    conditions_close_round(&cluster->conditions, cluster->target->fleet);
}

static void free_groups(struct cluster *cluster)
{
    while (cluster->groups.len)
        group_free(cluster->groups.items[cluster->groups.len - 1]);
}

static void take_listing(struct cluster *cluster, const struct strvec *names)
{
    for (size_t i = cluster->groups.len; i-- > 0;) {
        struct group *group = cluster->groups.items[i];
        if (group->kind == KIND_MANAGED && group->born_at < cluster->listing.began &&
            !strvec_contains(names, group->name))
            group_free(group);
    }
    VEC_EACH (name, names)
        cluster_discover(cluster, KIND_MANAGED, *name);
}

static void on_listed(void *context, void *result, const struct error *error)
{
    struct cluster *cluster = context;
    struct target *target = cluster->target;
    bool was_known = cluster->listing.read_at > 0;
    reading_finish(&cluster->listing, error, target->fleet->config->refresh);
    if (result) {
        take_listing(cluster, result);
    } else if (cluster_is_missing(cluster)) {
        if (!scope_names(target, cluster->name)) {
            cluster_free(cluster);
            return;
        }
        cluster->listing.read_at = 0;
        free_groups(cluster);
    }

    if (was_known != (cluster->listing.read_at > 0)) {
        target->ties_stale = true;
        pools_configure(cluster);
    }
    cluster_log_conditions(cluster);
}

static void list_nodegroups(struct cluster *cluster)
{
    reading_start(&cluster->listing, &eks_list_nodegroups, &cluster->names, AWS_URGENT, on_listed, cluster);
}

/* The groups' running resources fall due together, so that they share their calls. */
static void on_refresh_due(void *context)
{
    struct cluster *cluster = context;
    list_nodegroups(cluster);
    VEC_EACH (group, &cluster->groups) {
        if (!(*group)->policy.running || (*group)->kind == KIND_AUTO_MODE)
            continue;
        (*group)->running_due = true;
        group_wake(*group, target_now(cluster->target));
    }
}

static void on_described(void *context, void *result, const struct error *error)
{
    struct cluster *cluster = context;
    struct eks_cluster *described = result;
    double began = cluster->description.began;
    reading_finish(&cluster->description, error, cluster->target->fleet->config->refresh);
    if (described) {
        tagset_done(&cluster->tags);
        cluster->tags = TAKE(described->tags);
        target_learn_account(cluster->target, described->account);
    }
    cluster_log_conditions(cluster);

    VEC_EACH (group, &cluster->groups) {
        if (!sources_use_cluster(*group))
            continue;
        (*group)->desired_built = false;
        group_wake(*group, began);
    }
}

static void describe(struct cluster *cluster)
{
    reading_start(&cluster->description, &eks_describe_cluster, &cluster->names, AWS_URGENT, on_described, cluster);
}

static bool description_is_used(const struct cluster *cluster)
{
    VEC_EACH (group, &cluster->groups)
        if (sources_use_cluster(*group))
            return true;
    return false;
}

static void on_description_due(void *context)
{
    struct cluster *cluster = context;
    if (description_is_used(cluster)) {
        describe(cluster);
        return;
    }
    reading_forget(&cluster->description);
    cluster_log_conditions(cluster);
}

enum reading_state cluster_gather(struct cluster *cluster, double since)
{
    enum reading_state state = reading_state(&cluster->description, since);
    if (state == READING_WANTED)
        describe(cluster);
    return state;
}

struct cluster *cluster_new(struct target *target, const char *name)
{
    struct cluster *cluster = NEW(struct cluster);
    cluster->target = target;
    cluster->name = xstrdup(name);
    cluster->names.cluster = cluster->name;
    reading_init(&cluster->listing, target, on_refresh_due, cluster);
    reading_init(&cluster->description, target, on_description_due, cluster);
    pools_init(cluster);

    size_t index;
    scope_find(target, name, &index);
    *VEC_INSERT(&target->clusters, index) = cluster;
    list_nodegroups(cluster);
    return cluster;
}

void cluster_configure(struct cluster *cluster)
{
    double refresh = cluster->target->fleet->config->refresh;
    reading_set_period(&cluster->listing, refresh);
    reading_set_period(&cluster->description, refresh);
    VEC_EACH (group, &cluster->groups)
        group_configure(*group);
    pools_configure(cluster);
    VEC_EACH (group, &cluster->groups)
        group_wake(*group, target_now(cluster->target));
}

void cluster_free(struct cluster *cluster)
{
    size_t index;
    scope_find(cluster->target, cluster->name, &index);
    VEC_REMOVE(&cluster->target->clusters, index);
    cluster->target->ties_stale = true;

    free_groups(cluster);
    VEC_FREE(&cluster->groups);
    reading_done(&cluster->listing);
    reading_done(&cluster->description);
    pools_done(&cluster->pools);
    tagset_done(&cluster->tags);
    conditions_done(&cluster->conditions);
    free(cluster->name);
    free(cluster);
}
