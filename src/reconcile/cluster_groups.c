#include "ekstagd/reconcile/cluster_groups.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/needs.h"
#include "ekstagd/reconcile/reads.h"

#include <math.h>
#include <string.h>

static int compare_cluster(const void *name, const void *groups)
{
    return strcmp(name, (*(struct cluster_groups *const *)groups)->cluster->name);
}

struct cluster_groups *fleet_find(const struct fleet *fleet, const char *cluster)
{
    size_t index;
    return cluster && VEC_SEARCH(fleet, cluster, compare_cluster, &index) ? fleet->items[index] : NULL;
}

struct cluster_groups *fleet_add(struct fleet *fleet, struct cluster *cluster)
{
    size_t index;
    if (!VEC_SEARCH(fleet, cluster->name, compare_cluster, &index)) {
        struct cluster_groups *groups = NEW(struct cluster_groups);
        groups->cluster = cluster;
        *VEC_INSERT(fleet, index) = groups;
    }
    return fleet->items[index];
}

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

static bool search_group(const struct cluster_groups *groups, enum group_kind kind, const char *name, size_t *index)
{
    const struct group_key key = {kind, name};
    return VEC_SEARCH(groups, &key, compare_group, index);
}

struct group *cluster_groups_find_group(const struct cluster_groups *groups, enum group_kind kind, const char *name)
{
    size_t index;
    return search_group(groups, kind, name, &index) ? groups->items[index] : NULL;
}

struct group *cluster_groups_discover(struct fleet *fleet, struct cluster_groups *groups, enum group_kind kind,
                                      const char *name, enum aws_priority priority)
{
    const char *only = fleet->inventory->env->options->mode.only_group;
    size_t index;
    if ((only && !str_eq(only, name)) || !env_selects(fleet->inventory->env, groups->cluster->name, name))
        return NULL;
    if (!search_group(groups, kind, name, &index)) {
        struct group *group = group_new(fleet->inventory, groups->cluster, kind, name, priority);
        *VEC_INSERT(groups, index) = group;
    }
    return groups->items[index];
}

static void free_group(struct fleet *fleet, struct group *group)
{
    fleet->leaving(fleet->context, group);
    group_free(group);
}

void fleet_remove_group(struct fleet *fleet, struct group *group)
{
    struct cluster_groups *groups = fleet_find(fleet, group->cluster->name);
    size_t index;
    search_group(groups, group->kind, group->name, &index);
    VEC_REMOVE(groups, index);
    fleet->stale_types |= group_listed_types(group);
    env_changed(group->env);
    conditions_end(&group->comparison.conditions);
    free_group(fleet, group);
}

static void cluster_groups_free(struct fleet *fleet, struct cluster_groups *groups)
{
    VEC_EACH (group, groups)
        free_group(fleet, *group);
    VEC_FREE(groups);
    subscriptions_close(&groups->subscriptions);
    conditions_done(&groups->conditions);
    free(groups);
}

void fleet_remove(struct fleet *fleet, struct cluster_groups *groups)
{
    size_t index;
    VEC_SEARCH(fleet, groups->cluster->name, compare_cluster, &index);
    VEC_REMOVE(fleet, index);
    VEC_EACH (group, groups)
        conditions_end(&(*group)->comparison.conditions);
    conditions_end(&groups->conditions);
    cluster_groups_free(fleet, groups);
    fleet->asgs_stale = true;
}

void fleet_done(struct fleet *fleet)
{
    VEC_EACH (groups, fleet)
        cluster_groups_free(fleet, *groups);
    subscriptions_close(&fleet->survey);
    VEC_FREE(fleet);
}

/* Looking for tags that a deleted rule has left takes no permission that the rules do not need. */
static void subscribe_to_pools(struct fleet *fleet, struct cluster_groups *groups, enum group_kind kind)
{
    const struct env *env = fleet->inventory->env;
    const struct placeholders place = env_placeholders(env, groups->cluster->name, NULL);
    const struct pool_needs needs = needs_of_pools(&env->config->rules, kind, &place);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (resource_kind(type)->found != FOUND_BY_TAG || !(needs.listed & RUNNING_BIT(type)))
            continue;
        const char *key = resource_kind(type)->may_be_shared ? EKS_CLUSTER_KEY : group_kind_row(kind)->pool_key;
        subscriptions_add(&groups->subscriptions, inventory_listings(fleet->inventory, type), TAG_KEY_FILTER, key, NULL)
            ->watcher.is_optional = !(needs.asked_for & RUNNING_BIT(type));

        /* Another cluster may have had the listing made already. */
        fleet->stale_types |= RUNNING_BIT(type);
    }
}

/* The cluster is a group for as long as it has something to tag. */
static void update_cluster_group(struct fleet *fleet, struct cluster_groups *groups)
{
    const char *name = groups->cluster->name;
    CLEANUP(policy_done) struct policy policy = {0};
    const struct placeholders place = env_placeholders(fleet->inventory->env, name, name);
    policy_resolve(&fleet->inventory->env->config->rules, KIND_CLUSTER, &place, &policy);
    struct group *group = cluster_groups_find_group(groups, KIND_CLUSTER, name);
    bool is_wanted = groups->cluster->exists && policy.running;
    if (is_wanted && !group && cluster_groups_discover(fleet, groups, KIND_CLUSTER, name, AWS_BULK)) {
        /* A listing that was made for other clusters has not kept the snapshots that only go with this one's volumes.
         */
        inventory_widen(fleet->inventory, RUNNING_BIT(RESOURCE_SNAPSHOT));
        fleet->stale_types |= types_of_kind(KIND_CLUSTER);
    } else if (group && !is_wanted) {
        fleet_remove_group(fleet, group);
    }
}

void cluster_groups_subscribe(struct fleet *fleet, struct cluster_groups *groups)
{
    struct cluster *cluster = groups->cluster;
    UNUSED CLEANUP(subscriptions_close) struct subscriptions before = TAKE(groups->subscriptions);
    cluster->pauses_every_kind = needs_reads_cluster(&fleet->inventory->env->config->rules, cluster->name);
    for (enum group_kind kind = 0; cluster->exists && kind < KIND_COUNT; kind++)
        if (group_kind_row(kind)->pool_key)
            subscribe_to_pools(fleet, groups, kind);
    update_cluster_group(fleet, groups);
}

bool cluster_groups_is_narrowed(const struct cluster_groups *groups)
{
    return !env_selects(groups->cluster->listing.env, groups->cluster->name, "*");
}

bool cluster_groups_knows_pools(const struct cluster_groups *groups)
{
    VEC_EACH (subscription, &groups->subscriptions)
        if ((*subscription)->listing->poll.read_at == 0)
            return false;
    return !cluster_groups_is_narrowed(groups);
}

static double nodes_read_at(const struct subscriptions *subscriptions)
{
    double read_at = INFINITY;
    VEC_EACH (subscription, subscriptions)
        if ((*subscription)->listings->type == RESOURCE_INSTANCE)
            read_at = fmin(read_at, (*subscription)->listing->poll.read_at);
    return read_at;
}

static double group_nodes_read_at(const struct group *group)
{
    if (!group->sources.built)
        return 0;
    if (!group_awaits_asg(group))
        return nodes_read_at(&group->subscriptions);

    /* While EKS is at work on it, it may have nodes that it does not tell of yet. */
    return sources_nodegroup(&group->sources)->busy ? 0 : group->sources.description->poll.read_at;
}

double cluster_groups_nodes_known_at(const struct fleet *fleet, const struct cluster_groups *groups)
{
    if (cluster_groups_is_narrowed(groups) || fleet->inventory->env->options->mode.only_group)
        return 0;
    double known_at = fmin(inventory_asgs(fleet->inventory)->read_at, groups->cluster->listing.read_at);
    known_at = fmin(known_at, nodes_read_at(&groups->subscriptions));

    /* Backwards, since a first sync comes to those last. */
    for (size_t i = groups->len; i-- > 0 && known_at > groups->nodes_known_at;)
        if (group_tags_type(groups->items[i], RESOURCE_VOLUME))
            known_at = fmin(known_at, group_nodes_read_at(groups->items[i]));
    return known_at;
}

static bool is_too_old(const struct poll *poll, const struct cluster_groups *groups)
{
    return !poll->error && poll->read_at < groups->nodes_wanted_at;
}

static void relist_nodes(const struct subscriptions *subscriptions, const struct cluster_groups *groups)
{
    VEC_EACH (each, subscriptions)
        if ((*each)->listings->type == RESOURCE_INSTANCE && is_too_old(&(*each)->listing->poll, groups))
            listings_want((*each)->listings, (*each)->listing, AWS_ROUTINE);
}

void cluster_groups_reread_nodes(struct fleet *fleet, struct cluster_groups *groups)
{
    if (groups->nodes_known_at == 0 || groups->nodes_wanted_at <= groups->nodes_known_at)
        return;
    if (is_too_old(inventory_asgs(fleet->inventory), groups))
        inventory_list_asgs(fleet->inventory);
    if (is_too_old(&groups->cluster->listing, groups))
        cluster_list_nodegroups(groups->cluster);
    relist_nodes(&groups->subscriptions, groups);
    VEC_EACH (group, groups) {
        if (!group_tags_type(*group, RESOURCE_VOLUME))
            continue;
        relist_nodes(&(*group)->subscriptions, groups);
        if (group_awaits_asg(*group) && is_too_old(&(*group)->sources.description->poll, groups))
            description_request((*group)->sources.description, AWS_URGENT);
    }
}

void cluster_groups_findings(const struct cluster_groups *groups, finding_fn *visit, void *context)
{
    const struct cluster *cluster = groups->cluster;
    struct finding place = env_place(cluster->listing.env);
    place.fields[FIELD_CLUSTER] = cluster->name;
    finding_visit_error(visit, context, place,
                        cluster_is_missing(cluster) ? "find the cluster (check --cluster or `clusters`, and the region)"
                                                    : "list the node groups",
                        cluster->listing.error);
    object_lists_findings(cluster, place, visit, context);
    place.listing_action = "eks:DescribeCluster";
    finding_visit_error(visit, context, place, "read the cluster's tags", poll_failure(&cluster->description));

    CLEANUP(reads_done) struct reads reads = reads_of_subscriptions(&groups->subscriptions);
    reads_findings(&reads, place, visit, context);
}

void cluster_groups_log_conditions(struct cluster_groups *groups)
{
    const struct env *env = groups->cluster->listing.env;
    cluster_groups_findings(groups, conditions_visit, &groups->conditions);
    conditions_close_round(&groups->conditions, env_now(env), env->options);
}
