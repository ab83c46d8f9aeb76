#include "ekstagd/reconcile/reads.h"

#include "ekstagd/core/needs.h"

struct reads reads_of_subscriptions(const struct subscriptions *subscriptions)
{
    struct reads reads = {0};
    VEC_EACH (subscription, subscriptions) {
        const struct poll *poll = &(*subscription)->listing->poll;
        *VEC_PUSH(&reads) =
            (struct read){(*subscription)->listings->type,     NULL, poll, poll->error, poll->read_at == 0,
                          (*subscription)->watcher.is_optional};
    }
    return reads;
}

/* Nodes keep coming, so only the first of each type count as pending. */
static struct read read_of_children(const struct group *group, const struct listings *listings)
{
    const struct resources *parents = group_members(group, resource_kind(listings->type)->parent);
    struct read read = {.type = listings->type};
    for (size_t i = 0; listings->children_error && !read.error && i < parents->len; i++)
        read.error = parents->items[i]->seen.children_unread & RUNNING_BIT(read.type) ? listings->children_error : NULL;
    read.is_pending =
        parents->len > 0 && group_members(group, read.type)->len == 0 && (read.error || !listings_are_idle(listings));
    return read;
}

struct reads reads_of_group(const struct group *group)
{
    const struct inventory *inventory = group->sources.inventory;
    struct reads reads = reads_of_subscriptions(&group->subscriptions);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (resource_kind(type)->found == FOUND_BY_PARENT && inventory->listings[type] && group_tags_type(group, type))
            *VEC_PUSH(&reads) = read_of_children(group, inventory->listings[type]);

    const struct poll *hosts = group->hosts_watcher.poll;
    if (hosts)
        *VEC_PUSH(&reads) =
            (struct read){RESOURCE_INSTANCE,
                          "read the nodes that volumes are attached to",
                          hosts,
                          hosts->error,
                          !inventory->hosts->has_read && (hosts->error || hosts_are_being_read(inventory->hosts)),
                          false};
    return reads;
}

void reads_done(struct reads *reads)
{
    VEC_FREE(reads);
}

static bool has_unread_children(const struct group *group, enum resource_type type)
{
    VEC_EACH (parent, group_members(group, resource_kind(type)->parent))
        if ((*parent)->seen.attached.len > 0 && !((*parent)->seen.children_known & RUNNING_BIT(type)))
            return true;
    return false;
}

bool reads_are_outstanding(const struct group *group, const struct subscriptions *of_pools)
{
    CLEANUP(reads_done) struct reads own = reads_of_group(group);
    VEC_EACH (read, &own) {
        bool is_of_children = resource_kind(read->type)->found == FOUND_BY_PARENT;
        if (is_of_children ? has_unread_children(group, read->type) : read->is_pending && !read->error)
            return true;
    }
    CLEANUP(reads_done) struct reads shared = reads_of_subscriptions(of_pools);
    VEC_EACH (read, &shared)
        if (group_kind_row(group->kind)->pool_key && group_tags_type(group, read->type) && read->is_pending)
            return true;
    return false;
}

void reads_findings(const struct reads *reads, struct finding place, finding_fn *visit, void *context)
{
    unsigned reported = 0;
    VEC_EACH (read, reads) {
        if (!read->error || (reported & RUNNING_BIT(read->type)) ||
            (read->is_optional && read->error->kind == ERROR_DENIED))
            continue;
        const struct resource_kind *kind = resource_kind(read->type);
        place.listing_action = kind->iam.list ? kind->iam.list : kind->iam.read_tags;
        finding_visit_error(visit, context, place, read->subject ? read->subject : kind->list_subject, read->error);
        reported |= RUNNING_BIT(read->type);
    }
}

const struct error *reads_gap(const struct reads *reads, enum resource_type type)
{
    static const struct error never = {.message = "no reply has shown the cluster's account"};
    unsigned types = needs_with_parents(RUNNING_BIT(type), true);
    VEC_EACH (read, reads)
        if ((types & RUNNING_BIT(read->type)) && (read->error || read->is_pending))
            return read->error ? read->error : &never;
    return NULL;
}
