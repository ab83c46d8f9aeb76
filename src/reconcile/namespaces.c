#include "ekstagd/reconcile/namespaces.h"

#include "ekstagd/base/pair.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/membership.h"

#include <math.h>

/* Whether its volume is a node's disk that some group may yet turn out to tag. */
static bool awaits_disk(struct fleet *fleet, const struct resource *copy, const struct group *group)
{
    const struct store *store = &fleet->inventory->store;
    const struct resource *disk = store_listed_disk(store, copy);
    if (!disk || !(group->policy.mapped_reads & FROM_PARENT))
        return false;
    const struct resource *node = store_node_with(store, disk->seen.parent_id, disk->id);
    if (node && node->group)
        return group_tags_type(node->group, RESOURCE_VOLUME);
    struct cluster_groups *groups = fleet_find(fleet, group->cluster->name);
    bool waits = groups->nodes_known_at < copy->role.original_missed_at;
    if (waits)
        groups->nodes_wanted_at = fmax(groups->nodes_wanted_at, copy->role.original_missed_at);
    return waits;
}

/* An original that is not known may be newer than its last listing. It is gone only once a later one lacks it. */
static enum namespace_state state_without_original(struct fleet *fleet, struct resource *copy,
                                                   const struct group *group)
{
    struct listings *listings = fleet->inventory->listings[resource_kind(copy->type)->parent];
    struct listing *originals = listings_find(listings, NULL, NULL);
    if (copy->role.namespace_state == NAMESPACE_UNASKED) {
        copy->role.original_missed_at = env_now(fleet->inventory->env);
        listings_want(listings, originals, AWS_ROUTINE);
    }
    bool is_settled = copy->role.namespace_state > NAMESPACE_UNREAD ||
                      (originals->poll.read_at >= copy->role.original_missed_at && !awaits_disk(fleet, copy, group));
    return is_settled ? NAMESPACE_LOST : NAMESPACE_UNREAD;
}

void namespace_settle(struct fleet *fleet, struct resource *resource, const struct group *group)
{
    struct resource_role *role = &resource->role;
    const struct resource *claim =
        resource_kind(resource->type)->is_copy ? store_parent(&fleet->inventory->store, resource) : resource;
    bool matters = group && (group->policy.mapped_reads & FROM_ORIGINAL);
    enum namespace_state state = claim     ? NAMESPACE_KNOWN
                                 : matters ? state_without_original(fleet, resource, group)
                                           : NAMESPACE_UNASKED;
    AUTO_FREE char *name = claim ? tags_namespace(&claim->tags) : NULL;
    if (!name && claim != resource && state != NAMESPACE_UNREAD)
        name = tags_namespace(&resource->tags);

    /* A disk that has outlived its node keeps the values that it had from it. */
    if (resource->type == RESOURCE_PERSISTENT_VOLUME && !name &&
        (resource->seen.was_a_disk || membership_was_a_nodes(&resource->tags)))
        state = NAMESPACE_LOST;
    if (state != role->namespace_state || !str_eq(name, role->namespace) || (matters && claim && claim->seen.changed))
        group_note_change(resource);
    const char *before = role->namespace;
    role->namespace = name ? pair_get(name, "") : NULL;
    pair_release(before);
    role->namespace_state = state;
}
