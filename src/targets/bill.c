#include "ekstagd/targets/bill.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"
#include "ekstagd/reconcile/members.h"
#include "ekstagd/reconcile/reads.h"
#include "ekstagd/reconcile/survey.h"

static const struct error *group_error(const struct group *group, enum resource_type type)
{
    const struct description *description = group->sources.description;
    CLEANUP(reads_done) struct reads reads = reads_of_group(group);
    return description && description->poll.error ? description->poll.error : reads_gap(&reads, type);
}

static const struct error *why_unread(const struct inventory *inventory, const struct cluster_groups *groups,
                                      enum group_kind kind, enum resource_type type)
{
    CLEANUP(reads_done) struct reads pools = reads_of_subscriptions(&groups->subscriptions);
    const struct error *error = groups->cluster->listing.error   ? groups->cluster->listing.error
                                : kind_has_asg(kind)             ? inventory_asgs(inventory)->error
                                : group_kind_row(kind)->pool_key ? reads_gap(&pools, type)
                                                                 : NULL;
    VEC_EACH (group, groups)
        if (!error && (*group)->kind == kind)
            error = group_error(*group, type);
    return error;
}

static void take_unread(const struct inventory *inventory, const struct cluster_groups *groups,
                        const struct bill_sink *sink)
{
    struct finding place = env_place(inventory->env);
    place.fields[FIELD_CLUSTER] = groups->cluster->name;
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++) {
        place.fields[FIELD_KIND] = group_kind_name(kind);
        for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
            bool counts = resource_kind(type)->is_billed && kind_has_resource(kind, type);
            const struct error *error = counts ? why_unread(inventory, groups, kind, type) : NULL;
            place.resource_type = type;
            if (error)
                sink->unread(sink->context, &place, error->message);
        }
    }
}

static void take_unread_nodes(const struct fleet *fleet, const struct cluster_groups *groups,
                              const struct bill_sink *sink)
{
    struct finding place = env_place(fleet->inventory->env);
    place.fields[FIELD_CLUSTER] = groups->cluster->name;
    for (place.resource_type = RESOURCE_INSTANCE; place.resource_type <= RESOURCE_VOLUME; place.resource_type++) {
        const struct error *error = survey_gap(fleet, place.resource_type);
        if (error)
            sink->unread(sink->context, &place, error->message);
    }
}

static enum standing standing_of(enum skip_reason left_alone, enum standing otherwise)
{
    return left_alone == SKIP_SHARED         ? STANDING_SHARED
           : left_alone == SKIP_TWO_CLUSTERS ? STANDING_TWO_CLUSTERS
                                             : otherwise;
}

static void describe_member(const struct resource *resource, struct bill_entry *entry)
{
    const struct group *group = resource->group;
    entry->place = group_place(group, resource);
    entry->standing = standing_of(resource->role.left_alone, STANDING_IN_GROUP);
    entry->kind = group->kind;
    entry->by_attachment = resource->role.is_bare;
    entry->paused = group_is_paused(group);
    entry->sources_read = group->sources.built && !sources_are_partial(&group->sources) && !resource->role.left_alone;
    entry->nodegroup = sources_nodegroup(&group->sources);
    entry->cluster_tags = &group->cluster->tags;
    const struct resource *parent = store_parent(&group->sources.inventory->store, resource);
    entry->parent_tags = parent && type_takes_from_parent(resource->type) ? &parent->tags : NULL;
}

static void describe_outsider(const struct fleet *fleet, const struct resource *resource, struct bill_entry *entry)
{
    const struct inventory *inventory = fleet->inventory;
    const struct membership found = members_whose(fleet, resource);
    const struct cluster_groups *groups = fleet_find(fleet, found.cluster);
    const struct strvec *existing = inventory->clusters.listing.read_at > 0 ? &inventory->clusters.existing : NULL;
    const struct resource *parent = store_parent(&inventory->store, resource);
    const char *name = found.cluster ? found.cluster : tags_first_cluster(&resource->tags);
    if (!name && parent && resource->type != RESOURCE_PERSISTENT_VOLUME)
        name = tags_first_cluster(&parent->tags);

    entry->place = env_place(inventory->env);
    entry->place.fields[FIELD_RESOURCE] = resource->id;
    entry->place.resource_type = resource->type;
    if (found.left_alone == SKIP_WAITING) {
        entry->standing = STANDING_UNREAD;
        return;
    }
    if (groups && groups->cluster_exists && !cluster_groups_is_narrowed(groups)) {
        entry->place.fields[FIELD_CLUSTER] = name;
        entry->standing = standing_of(found.left_alone, STANDING_NO_GROUP);
        return;
    }
    entry->named_cluster = name;
    entry->standing = !name                                            ? STANDING_NO_CLUSTER
                      : existing && !strvec_has_sorted(existing, name) ? STANDING_NO_SUCH_CLUSTER
                                                                       : STANDING_OUT_OF_SCOPE;
}

static struct bill_entry entry_of(const struct fleet *fleet, const struct resource *resource)
{
    const struct account_policy *policy = &fleet->inventory->account_policy;
    struct bill_entry entry = {.tags = &resource->tags,
                               .origin = resource->origin,
                               .footprint = &resource->seen.footprint,
                               .namespace = resource->role.namespace,
                               .tag_policy = policy->poll.read_at > 0 ? &policy->rules : NULL};
    if (resource->group)
        describe_member(resource, &entry);
    else
        describe_outsider(fleet, resource, &entry);
    return entry;
}

/* Two listings may disagree on whether a volume ends with its node. */
static bool is_a_double(const struct store *store, const struct resource *resource)
{
    return resource->type == RESOURCE_PERSISTENT_VOLUME && !resource->group &&
           (resource->seen.ends_with_node || store_find(store, RESOURCE_VOLUME, resource->id));
}

static bool is_worth_listing(const struct inventory *inventory, const struct bill_entry *entry)
{
    if (entry->standing == STANDING_NO_CLUSTER)
        return resource_kind(entry->place.resource_type)->found == FOUND_IN_REGION &&
               membership_may_be_stray(entry->tags, inventory->env->config->owner);
    if (entry->standing == STANDING_NO_SUCH_CLUSTER)
        return clusters_cover(&inventory->clusters, entry->named_cluster);
    return entry->standing < STANDING_OUT_OF_SCOPE;
}

void bill_take(const struct connection *connection, const struct bill_sink *sink)
{
    if (!connection->target)
        return;
    const struct fleet *fleet = &connection->target->fleet;
    VEC_EACH (groups, fleet) {
        if (sink->unread) {
            take_unread(fleet->inventory, *groups, sink);
            take_unread_nodes(fleet, *groups, sink);
        }
        VEC_EACH (group, *groups) {
            for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
                for (size_t i = 0; resource_kind(type)->is_billed && i < group_members(*group, type)->len; i++) {
                    const struct bill_entry entry = entry_of(fleet, group_members(*group, type)->items[i]);
                    sink->resource(sink->context, &entry);
                }
            }
        }
    }
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        VEC_EACH (resource, &fleet->inventory->store.tables[type]) {
            if ((*resource)->group || !resource_kind(type)->is_billed || resource_kind(type)->after_cluster ||
                is_a_double(&fleet->inventory->store, *resource))
                continue;
            const struct bill_entry entry = entry_of(fleet, *resource);
            if (is_worth_listing(fleet->inventory, &entry))
                sink->resource(sink->context, &entry);
        }
    }
}

static char *by_which_tag(const struct resource *resource, const char *cluster)
{
    VEC_EACH (tag, &resource->tags)
        if (str_eq(tag_cluster(tag), cluster))
            return xasprintf("it has the tag %s=%s", tag->key, tag->value);
    return xstrdup("its parent's tags say so");
}

static char *why_of(const struct fleet *fleet, const struct resource *resource, const struct bill_entry *entry)
{
    const struct resource_kind *kind = resource_kind(resource->type);
    const struct group *group = resource->group;
    const char *cluster = entry->named_cluster ? entry->named_cluster : entry->place.fields[FIELD_CLUSTER];
    const char *asg = tagset_value(&resource->tags, ASG_NAME_KEY), *parent = resource->seen.parent_id;
    if (entry->standing == STANDING_UNREAD)
        return xstrdup("the node that it, or its volume, is attached to could not be read");
    if (!cluster)
        return xstrdup(
            "it has no cluster tag, and is neither on a cluster's node nor made from a cluster's persistent volume");
    if (group && group->sources.description && resource->type == RESOURCE_ASG)
        return xasprintf("the node group %s names it", group->name);
    if (group && asg)
        return xasprintf("the Auto Scaling group %s launched it", asg);
    if (kind->after_cluster)
        return xstrdup("it is named after that cluster");
    switch (resource->type == RESOURCE_ASG ? BY_TAG : members_whose(fleet, resource).by) {
    case BY_EKS:
        return xstrdup("it has joined that cluster, as EKS's tag " JOINED_CLUSTER_KEY " says");
    case BY_NODE:
        return xasprintf("it is attached to %s, a node of that cluster", parent);
    case BY_ORIGINAL:
        return xasprintf("it has no cluster tag that counts, and was made from %s, a volume of that cluster", parent);
    default:
        return by_which_tag(resource, cluster);
    }
}

void bill_explain(const struct connection *connection, const char *id, whose_fn *visit, void *context)
{
    for (enum resource_type type = 0; connection->target && type < RESOURCE_TYPE_COUNT; type++) {
        const struct fleet *fleet = &connection->target->fleet;
        const struct resource *resource = store_find(&fleet->inventory->store, type, id);
        if (!resource || is_a_double(&fleet->inventory->store, resource))
            continue;
        const struct bill_entry entry = entry_of(fleet, resource);
        AUTO_FREE char *why = why_of(fleet, resource, &entry);
        visit(context, &entry, why);
    }
}
