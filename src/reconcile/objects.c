#include "ekstagd/reconcile/objects.h"

#include "ekstagd/core/controller_tags.h"

#include <math.h>

struct lookup {
    enum {
        LOOKUP_NONE, /* it was made for none, or for one of a kind that is not read */
        LOOKUP_FOUND,
        LOOKUP_MISSING,
        LOOKUP_UNREAD,
    } outcome;
    enum object_kind kind;
    const struct object *object;
};

static struct lookup look_up(const struct group *group, enum object_kind kind, const char *name)
{
    const struct object_sources *sources = group->sources.objects;
    if (!name || !sources->lists[kind].watcher.poll)
        return (struct lookup){.outcome = LOOKUP_NONE};
    if (sources->unread & OBJECT_BIT(kind))
        return (struct lookup){.outcome = LOOKUP_UNREAD};
    const struct object *object = group->kind != KIND_AUTO_MODE
                                      ? objects_find(&object_lists_find(group->cluster, kind)->objects, name)
                                  : sources->has_nodeclaims ? &sources->agreed
                                                            : NULL;
    return (struct lookup){object ? LOOKUP_FOUND : LOOKUP_MISSING, kind, object};
}

static struct lookup namespace_of(const struct group *group, const struct resource *resource)
{
    return look_up(group, OBJECT_NAMESPACE, resource->role.namespace);
}

static struct lookup object_of(const struct group *group, const struct resource *resource)
{
    const struct resource_kind *type = resource_kind(resource->type);
    const struct resource *parent =
        type_takes_from_parent(resource->type) ? store_parent(&group->sources.inventory->store, resource) : NULL;
    if (group->kind == KIND_KARPENTER) {
        const char *name = tagset_value(&(parent ? parent : resource)->tags, NODECLAIM_KEY);
        return name ? look_up(group, OBJECT_NODECLAIM, name) : (struct lookup){.outcome = LOOKUP_UNREAD};
    }
    if (group->kind == KIND_AUTO_MODE) {
        bool is_the_pools = !type->may_be_shared || tagset_find(&resource->tags, group_kind_row(group->kind)->pool_key);
        return look_up(group, OBJECT_NODECLAIM, is_the_pools ? group->name : NULL);
    }
    enum object_kind kind;
    AUTO_FREE char *name = parent ? tags_object(&parent->tags, &kind) : NULL;
    if (!name)
        name = tags_object(&resource->tags, &kind);
    return look_up(group, kind, name && (type->made_for & OBJECT_BIT(kind)) ? name : NULL);
}

/* When a list must have begun, if it is to be believed of this resource. */
static double needed_since(const struct resource *resource, struct lookup lookup)
{
    return lookup.outcome == LOOKUP_MISSING ? fmax(resource->seen.found_at, resource->work.doubted_at)
           : lookup.outcome == LOOKUP_FOUND ? resource->work.doubted_at
                                            : 0;
}

static bool is_too_old(const struct group *group, const struct resource *resource, struct lookup lookup)
{
    double since = needed_since(resource, lookup);
    return since > 0 && group->sources.objects->lists[lookup.kind].watcher.poll->read_at < since;
}

/* `labels` is the first of two sources, and the annotations are the second. */
static void add_source(const struct group *group, const struct resource *resource, struct lookup lookup,
                       enum mapped_from labels, struct mapping_input *input)
{
    unsigned both = FROM_BIT(labels) | FROM_BIT(labels + 1);
    if (lookup.outcome == LOOKUP_UNREAD || is_too_old(group, resource, lookup)) {
        input->unreadable |= both;
    } else if (lookup.object) {
        input->tags[labels] = &lookup.object->labels;
        input->tags[labels + 1] = &lookup.object->annotations;
    } else if (lookup.outcome == LOOKUP_MISSING || resource->role.namespace_state == NAMESPACE_LOST) {
        input->gone |= both;
    }
}

void objects_add_sources(const struct group *group, const struct resource *resource, struct mapping_input *input)
{
    if (!group->sources.objects)
        return;
    add_source(group, resource, namespace_of(group, resource), FROM_NAMESPACE_LABEL, input);
    add_source(group, resource, object_of(group, resource), FROM_OBJECT_LABEL, input);
}

bool objects_doubt(const struct group *group, struct resource *resource, const struct plan *plan)
{
    if (!group->sources.objects || !resource->changed_by_others || group->env->options->once)
        return false;
    VEC_EACH (change, &plan->changes) {
        if (policy_maps_key(&group->policy, change->key) &&
            (change->old || tamper_find(&resource->tamperings, change->key))) {
            resource->work.doubted_at = env_now(group->env);
            return true;
        }
    }
    return false;
}

void objects_want(struct group *group, const struct resource *resource)
{
    struct object_sources *sources = group->sources.objects;
    if (!sources)
        return;
    const struct lookup lookups[] = {namespace_of(group, resource), object_of(group, resource)};
    for (size_t i = 0; i < COUNT_OF(lookups); i++) {
        enum object_kind kind = lookups[i].kind;
        if (!is_too_old(group, resource, lookups[i]))
            continue;
        sources->awaited |= OBJECT_BIT(kind);
        sources->lists[kind].watcher.waiting = true;

        /* A single pass has no next `refresh`, and with a queue that may be far off. */
        const struct env *env = group->env;
        struct object_list *list = object_lists_find(group->cluster, kind);
        if (env->options->once || env->config->queue.text || resource->work.doubted_at > list->poll.read_at)
            object_list_hurry(list);
    }
}

static void take_agreement(struct group *group)
{
    struct object_sources *sources = group->sources.objects;
    const struct object_list *list = object_lists_find(group->cluster, OBJECT_NODECLAIM);
    struct object agreed = {0};
    bool has_nodeclaims = objects_agree(&list->objects, group->name, &agreed);
    bool is_same = has_nodeclaims == sources->has_nodeclaims && object_has_same_keys(&agreed, &sources->agreed);
    agreed.changed_at = is_same ? sources->agreed.changed_at : list->poll.read_at;
    object_done(&sources->agreed);
    sources->agreed = agreed;
    sources->has_nodeclaims = has_nodeclaims;
}

/* An object that goes is no news: what is in place stays. */
static bool is_news(struct object_sources *sources, const struct resource *resource, struct lookup lookup,
                    unsigned kinds)
{
    double taken_at = sources->taken_at[lookup.kind];
    if (!(kinds & OBJECT_BIT(lookup.kind)))
        return false;
    bool has_changed = lookup.object && lookup.object->changed_at > taken_at;
    sources->changes += has_changed && resource->seen.found_at <= taken_at;
    return has_changed || needed_since(resource, lookup) > taken_at;
}

void objects_take_news(struct group *group)
{
    struct object_sources *sources = group->sources.objects;
    unsigned kinds = 0;
    for (enum object_kind kind = 0; sources && kind < OBJECT_KIND_COUNT; kind++) {
        struct watcher *watcher = &sources->lists[kind].watcher;
        bool has_come = (sources->awaited & OBJECT_BIT(kind)) && !watcher->waiting;
        if ((TAKE(watcher->changed) || has_come) && watcher->poll)
            kinds |= OBJECT_BIT(kind);
    }
    if (!kinds)
        return;
    sources->awaited &= ~kinds;
    if (group->kind == KIND_AUTO_MODE)
        take_agreement(group);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        VEC_EACH (member, group_members(group, type))
            if (is_news(sources, *member, namespace_of(group, *member), kinds) ||
                is_news(sources, *member, object_of(group, *member), kinds))
                group_note_change(*member);
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (kinds & OBJECT_BIT(kind))
            sources->taken_at[kind] = sources->lists[kind].watcher.poll->read_at;
}
