#include "ekstagd/reconcile/members.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/namespaces.h"
#include "ekstagd/reconcile/survey.h"

#include <math.h>
#include <string.h>

#define REFRESHES_REMEMBERED 10

struct pass {
    struct fleet *fleet;
    bool takes_bare_volumes; /* some cluster does */
    bool reads_parents;      /* some cluster's snapshots do */
};

/* What the nodes that a volume is on say. SKIP_WAITING until they have been read. */
static struct membership of_hosts(struct hosts *hosts, const struct resource *volume)
{
    struct membership found = {0};
    bool is_unread = false;
    for (size_t i = 0; i <= volume->seen.attached.len; i++) {
        const char *cluster = hosts_cluster(hosts, i ? volume->seen.attached.items[i - 1] : volume->seen.parent_id);
        is_unread |= !cluster;
        if (str_eq(cluster, HOST_CONTESTED))
            found.left_alone = SKIP_TWO_CLUSTERS;
        else if (cluster && *cluster)
            membership_add_name(&found, cluster);
    }
    return is_unread ? (struct membership){.left_alone = SKIP_WAITING} : found;
}

static struct membership membership_in(const struct pass *pass, const struct resource *resource)
{
    struct inventory *inventory = pass->fleet->inventory;
    const struct resource_kind *kind = resource_kind(resource->type);
    struct evidence evidence = {&resource->tags, .clusters = clusters_existing(&inventory->clusters)};
    const struct resource *original = kind->is_copy && !store_listed_disk(&inventory->store, resource)
                                          ? store_find(&inventory->store, kind->parent, resource->seen.parent_id)
                                          : NULL;
    struct membership parent = original ? membership_in(pass, original) : (struct membership){0};
    evidence.original = original ? &parent : NULL;
    if (kind->is_attachable && resource->seen.parent_id && inventory->hosts &&
        (pass->takes_bare_volumes || tags_first_cluster(&resource->tags))) {
        parent = of_hosts(inventory->hosts, resource);
        evidence.node = &parent;
    }
    struct membership found = membership_of(&evidence);
    if (evidence.node && parent.left_alone)
        found.left_alone = parent.left_alone;
    if (found.by == BY_ORIGINAL && pass->fleet->originals_unread)
        found.left_alone = SKIP_WAITING;
    if (found.doubts_a_name && clusters_doubt(&inventory->clusters, &resource->tags))
        found.left_alone = SKIP_WAITING;
    return found;
}

/* One that is left alone is reported by the first cluster in scope that it names. */
static struct cluster_groups *cluster_of(const struct fleet *fleet, const struct resource *resource,
                                         const struct membership *found)
{
    struct cluster_groups *groups = fleet_find(fleet, found->cluster);
    for (size_t i = 0; !groups && found->left_alone == SKIP_TWO_CLUSTERS && i < resource->tags.len; i++)
        groups = fleet_find(fleet, tag_cluster(&resource->tags.items[i]));
    return groups;
}

static bool is_in_scope(const struct env *env, const struct cluster_groups *groups, enum group_kind kind,
                        const char *name)
{
    CLEANUP(policy_done) struct policy policy = {0};
    struct placeholders place = env_placeholders(env, groups->cluster->name, name);
    policy_resolve(&env->config->rules, kind, &place, &policy);
    return policy.running != 0;
}

static struct group *first_to_take(const struct cluster_groups *groups, enum resource_type type)
{
    VEC_EACH (group, groups)
        if (group_tags_type(*group, type))
            return *group;
    return NULL;
}

static struct group *pool_of(const struct pass *pass, const struct resource *resource, struct membership *found)
{
    struct fleet *fleet = pass->fleet;
    *found = membership_in(pass, resource);
    struct cluster_groups *groups = cluster_of(fleet, resource, found);
    enum group_kind kind;
    const char *name = membership_pool(resource->type, &resource->tags, &kind);
    if (!groups || !groups->cluster_exists)
        return NULL;
    if (!name)
        return resource_kind(resource->type)->may_be_shared && resource->seen.managed &&
                       cluster_groups_knows_pools(groups)
                   ? first_to_take(groups, resource->type)
                   : NULL;
    struct group *pool = cluster_groups_find_group(groups, kind, name);
    if (pool || !*name || !is_in_scope(fleet->inventory->env, groups, kind, name))
        return pool;
    pool = cluster_groups_discover(fleet, groups, kind, name, AWS_BULK);
    fleet->stale_types |= pool ? RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE) : 0;
    return pool;
}

static struct group *group_by_asg(const struct store *store, const struct resource *instance, const char *name)
{
    const struct resource *asg = store_find(store, RESOURCE_ASG, name);
    struct group *group = asg && !asg->seen.deleting ? asg->group : NULL;
    const char *joined = tagset_value(&instance->tags, JOINED_CLUSTER_KEY);
    return group && (!joined || str_eq(joined, group->cluster->name)) ? group : NULL;
}

static struct group *group_by_parent(const struct inventory *inventory, const struct resource *resource,
                                     struct membership *found)
{
    const struct resource *parent = store_node_with(&inventory->store, resource->seen.parent_id, resource->id);
    if (!parent || !parent->group)
        return NULL;
    const struct membership node = {.cluster = parent->group->cluster->name, .left_alone = parent->role.left_alone};
    if (!kind_has_asg(parent->group->kind))
        *found = membership_of(
            &(struct evidence){&resource->tags, &node, .clusters = clusters_existing(&inventory->clusters)});
    return parent->group;
}

/* Two listings may disagree on that for a while, and the volume must not be in two groups. */
static bool ends_with_its_node(const struct store *store, const struct resource *resource)
{
    return store_node_with(store, resource->seen.parent_id, resource->id);
}

static struct group *group_in_region(const struct pass *pass, struct resource *resource, struct membership *found)
{
    resource->role.in_scope = false;
    if (resource->seen.ends_with_node)
        return NULL;
    AUTO_FREE char *named =
        resource_kind(resource->type)->after_cluster ? membership_cluster_in_id(resource->type, resource->id) : NULL;
    *found = named ? (struct membership){0} : membership_in(pass, resource);
    const struct cluster_groups *groups =
        named ? fleet_find(pass->fleet, named) : cluster_of(pass->fleet, resource, found);
    struct group *group = groups ? cluster_groups_find_group(groups, KIND_CLUSTER, groups->cluster->name) : NULL;
    resource->role.in_scope = group && !ends_with_its_node(&pass->fleet->inventory->store, resource) &&
                              (!found->is_bare || group->policy.attached_volumes);
    if (!resource->role.in_scope || !group_tags_type(group, resource->type))
        group = NULL;
    namespace_settle(pass->fleet, resource, group);
    return group;
}

static struct group *group_of(const struct pass *pass, struct resource *resource, struct membership *found)
{
    const struct inventory *inventory = pass->fleet->inventory;
    const struct resource_kind *kind = resource_kind(resource->type);
    const char *asg = tagset_value(&resource->tags, ASG_NAME_KEY);
    struct group *group = resource->seen.gone              ? NULL
                          : kind->found == FOUND_IN_REGION ? group_in_region(pass, resource, found)
                          : kind->found == FOUND_BY_PARENT ? group_by_parent(inventory, resource, found)
                          : asg                            ? group_by_asg(&inventory->store, resource, asg)
                                                           : pool_of(pass, resource, found);
    return group && (group_listed_types(group) & RUNNING_BIT(resource->type)) ? group : NULL;
}

static void note_children(struct store *store, const struct resource *parent, bool gives_values)
{
    for (enum resource_type type = parent->type + 1; type < RESOURCE_TYPE_COUNT; type++) {
        const struct resources children = store_children(store, type, parent->id);
        VEC_EACH (child, &children) {
            store_note(store, *child);
            if (gives_values)
                group_note_change(*child);
        }
    }
}

static void remember_volume(struct inventory *inventory, const struct resource *volume)
{
    /* Of a node's disk, the entry that had our writes went first. */
    if (volume->seen.ends_with_node && former_parents_find(&inventory->former_volumes, volume->id))
        return;
    struct tagset tags = {0};
    VEC_EACH (tag, &volume->tags)
        tagset_put(&tags, tag->key, tag->value, false)->remembered = tag->remembered;
    former_parents_add(&inventory->former_volumes, volume->id, &tags, env_now(inventory->env),
                       REFRESHES_REMEMBERED * inventory->env->config->refresh);
}

static void assign(const struct pass *pass, struct resource *resource)
{
    struct inventory *inventory = pass->fleet->inventory;
    struct membership found = {0};
    struct group *group = group_of(pass, resource, &found);
    bool moved = group != resource->group,
         changed = resource->seen.changed || found.left_alone != resource->role.left_alone;
    resource->role.left_alone = found.left_alone;
    resource->role.is_bare = found.is_bare;
    resource->role.goes_with_original = found.by == BY_ORIGINAL;
    if (moved)
        group_assign(group, resource);
    else if (changed)
        group_note_change(resource);

    unsigned surveyed = survey_node_types(inventory->env);
    inventory_want_children(inventory, resource, group ? group_listed_types(group) : surveyed,
                            moved || (group && group->has_new_types) || resource->seen.relisted);
    if (!group && !surveyed && resource_kind(resource->type)->found == FOUND_BY_PARENT)
        store_remove(&inventory->store, resource, INFINITY);
    if (resource->seen.gone && pass->reads_parents &&
        (resource->type == RESOURCE_VOLUME || resource->type == RESOURCE_PERSISTENT_VOLUME))
        remember_volume(inventory, resource);
    if (moved || changed || (resource->seen.is_news && !resource->seen.relisted))
        note_children(
            &inventory->store, resource,
            changed && (group ? group->policy.mapped_reads & (FROM_PARENT | FROM_OBJECT_KEYS) : pass->reads_parents));
}

static bool has_members(const struct group *group)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group_members(group, type)->len > 0)
            return true;
    return false;
}

static void remove_empty_pools(struct fleet *fleet)
{
    VEC_EACH (groups, fleet)
        for (size_t i = (*groups)->len; i-- > 0 && !kind_has_asg((*groups)->items[i]->kind);)
            if (group_kind_row((*groups)->items[i]->kind)->pool_key && !has_members((*groups)->items[i]))
                fleet_remove_group(fleet, (*groups)->items[i]);
}

/* A group's nodes then have their parts read together, and those share a write. */
static int compare_by_asg(const void *left, const void *right)
{
    const struct resource *a = *(struct resource *const *)left, *b = *(struct resource *const *)right;
    int order = str_order(tagset_value(&a->tags, ASG_NAME_KEY), tagset_value(&b->tags, ASG_NAME_KEY));
    return order ? order : strcmp(a->id, b->id);
}

static void assign_type(const struct pass *pass, enum resource_type type)
{
    struct store *store = &pass->fleet->inventory->store;
    struct resources chosen = {0};
    bool is_stale = pass->fleet->stale_types & RUNNING_BIT(type);
    for (size_t i = 0; i < (is_stale ? store->tables[type].len : store->news.len); i++) {
        struct resource *resource = (is_stale ? store->tables[type].items : store->news.items)[i];
        if (resource->type == type)
            *VEC_PUSH(&chosen) = resource;
    }
    if (type == RESOURCE_INSTANCE)
        VEC_SORT(&chosen, compare_by_asg);
    VEC_EACH (resource, &chosen)
        assign(pass, *resource);
    VEC_FREE(&chosen);
}

void members_update(struct fleet *fleet)
{
    struct store *store = &fleet->inventory->store;
    struct pass pass = {.fleet = fleet};
    if (store->news.len == 0 && !fleet->stale_types)
        return;
    VEC_EACH (groups, fleet) {
        const struct group *own = cluster_groups_find_group(*groups, KIND_CLUSTER, (*groups)->cluster->name);
        pass.takes_bare_volumes |= own && own->policy.attached_volumes;
        pass.reads_parents |=
            own && group_tags_type(own, RESOURCE_SNAPSHOT) && (own->policy.mapped_reads & FROM_BIT(FROM_PARENT_TAG));
    }

    /* Parents first, since what changes adds its children to the news. */
    for (enum resource_type type = RESOURCE_ASG + 1; type < RESOURCE_TYPE_COUNT; type++)
        assign_type(&pass, type);

    /* Nothing was theirs, so nothing is to be assigned anew. */
    remove_empty_pools(fleet);
    fleet->stale_types = 0;
}

struct membership members_whose(const struct fleet *fleet, const struct resource *resource)
{
    const struct pass pass = {(struct fleet *)fleet, .takes_bare_volumes = true};
    const struct resource_kind *kind = resource_kind(resource->type);
    const struct resource *node = kind->found == FOUND_BY_PARENT
                                      ? store_find(&fleet->inventory->store, kind->parent, resource->seen.parent_id)
                                      : NULL;
    struct membership found = membership_in(&pass, node ? node : resource);
    const struct cluster_groups *groups = cluster_of(fleet, node ? node : resource, &found);
    found.cluster = groups ? groups->cluster->name : found.cluster;
    found.by = node ? BY_NODE : found.by;
    return found;
}
