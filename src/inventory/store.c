#include "ekstagd/inventory/store.h"

#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/pair.h"
#include "ekstagd/base/text.h"

#include <math.h>
#include <string.h>

/* Keeps `type` at each type that comes in a read of `listed_as`. */
#define EACH_TYPE_IN(type, listed_as)                                                                                  \
    for (enum resource_type type = (listed_as); (type) < RESOURCE_TYPE_COUNT; (type)++)                                \
        if (type_listed_as(type) == type_listed_as(listed_as))

struct resource *store_find(const struct store *store, enum resource_type type, const char *id)
{
    struct resource *resource = id ? resources_find(&store->tables[type], id) : NULL;
    return resource && !resource->seen.gone ? resource : NULL;
}

struct resource *store_parent(const struct store *store, const struct resource *child)
{
    const struct resource_kind *kind = resource_kind(child->type);
    struct resource *disk = kind->is_copy ? store_find(store, RESOURCE_VOLUME, child->seen.parent_id) : NULL;
    struct resource *parent = disk ? disk : store_find(store, kind->parent, child->seen.parent_id);
    return parent && !parent->seen.ends_with_node ? parent : NULL;
}

struct resource *store_node_with(const struct store *store, const char *node_id, const char *part_id)
{
    struct resource *node = store_find(store, RESOURCE_INSTANCE, node_id);
    return node && strvec_contains(&node->seen.attached, part_id) ? node : NULL;
}

struct resource *store_listed_disk(const struct store *store, const struct resource *snapshot)
{
    struct resource *volume = store_find(store, RESOURCE_PERSISTENT_VOLUME, snapshot->seen.parent_id);
    return volume && volume->seen.ends_with_node ? volume : NULL;
}

static int compare_by_parent(const void *left, const void *right)
{
    const struct resource *a = *(struct resource *const *)left, *b = *(struct resource *const *)right;
    int order = strcmp(a->seen.parent_id, b->seen.parent_id);
    return order ? order : strcmp(a->id, b->id);
}

static size_t place_by_parent(const struct store *store, const struct resource *resource)
{
    size_t index;
    VEC_SEARCH(&store->by_parent[resource->type], &resource, compare_by_parent, &index);
    return index;
}

struct resources store_children(const struct store *store, enum resource_type type, const char *parent_id)
{
    const struct resources *all = &store->by_parent[type];
    size_t first = place_by_parent(store, &(struct resource){type, .id = "", .seen.parent_id = parent_id}), end = first;
    while (end < all->len && str_eq(all->items[end]->seen.parent_id, parent_id))
        end++;
    return (struct resources){end > first ? &all->items[first] : NULL, (unsigned)(end - first), 0};
}

void store_note(struct store *store, struct resource *resource)
{
    if (resource->seen.is_news)
        return;
    resource->seen.is_news = true;
    *VEC_PUSH(&store->news) = resource;
    if (store->news.len == 1)
        env_changed(store->env);
}

void store_remove(struct store *store, struct resource *resource, double began)
{
    if (!resource || resource->seen.gone || resource->read_at >= began)
        return;
    resource->seen.gone = true;
    store_note(store, resource);
}

static bool same_details(const struct resource *known, const struct listed *listed)
{
    const struct resource_seen *seen = &known->seen;
    return seen->deleting == listed->deleting && seen->ends_with_node == listed->ends_with_node &&
           str_eq(seen->parent_id, listed->parent_id) && strvec_equal(&seen->attached, &listed->attached) &&
           (!listed->template || (seen->template && template_ref_equal(seen->template, listed->template)));
}

void store_thin(const struct store *store, enum resource_type type, struct listed_set *found, double began)
{
    const struct timing timing = env_timing(store->env);
    for (size_t i = found->thinned; i < found->len; i++) {
        struct listed *listed = &found->items[i];
        const struct resource *known = store_find(store, type, listed->id);
        bool is_kept = store->keeps(store->context, type, listed);
        bool is_known = known && recent_writes_are_past(&known->recent_writes, &timing, began) &&
                        known->reread_after == 0 && same_details(known, listed) &&
                        tagset_equal(&known->tags, &listed->tags);
        if (is_kept && !is_known) {
            VEC_TRIM(&listed->tags);
            found->items[found->thinned++] = *listed;
            continue;
        }
        if (is_kept)
            *VEC_PUSH(&found->unchanged) = TAKE(listed->id);
        listed_done(listed);
    }
    found->len = found->thinned;
}

/* Those that get a parent are added to `moved`, and are not in `by_parent` meanwhile. */
static void take_details(struct store *store, struct resource *resource, struct listed *listed, struct resources *moved)
{
    struct resource_seen *seen = &resource->seen;
    if (!str_eq(seen->parent_id, listed->parent_id)) {
        if (seen->parent_id)
            VEC_REMOVE(&store->by_parent[resource->type], place_by_parent(store, resource));
        pair_release(seen->parent_id);
        seen->parent_id = listed->parent_id ? pair_get(listed->parent_id, "") : NULL;
        if (seen->parent_id)
            *VEC_PUSH(moved) = resource;
    }
    strvec_done(&seen->attached);
    seen->attached = TAKE(listed->attached);
    VEC_TRIM(&seen->attached);
    template_ref_free(seen->template);
    seen->template = TAKE(listed->template);
    seen->deleting = listed->deleting;
    seen->ends_with_node = listed->ends_with_node;
}

static bool is_known_as_a_disk(const struct store *store, const struct listed *volume)
{
    const struct change_history *undone = store->env->options->mode.undo;
    return volume->ends_with_node || store_find(store, RESOURCE_VOLUME, volume->id) ||
           (undone && history_has_disk(undone, volume->id));
}

static void take(struct store *store, enum resource_type type, struct listed *listed, double began,
                 struct resources *moved)
{
    struct resource *resource = resources_find(&store->tables[type], listed->id);
    if (!resource) {
        resource = resource_new(type, listed->id);
        resource->seen.is_new = true;
        resource->seen.found_at = env_now(store->env);
        resources_add(&store->tables[type], resource);
    } else if (began < resource->read_at) {
        return;
    }
    struct resource_seen *seen = &resource->seen;
    bool changed = seen->is_new || !same_details(resource, listed);
    if (changed)
        take_details(store, resource, listed, moved);
    footprint_done(&seen->footprint);
    seen->footprint = TAKE(listed->footprint);
    seen->managed = listed->managed;
    seen->launched_at = listed->launched_at;
    seen->gone = false;
    bool is_a_disk = type == RESOURCE_PERSISTENT_VOLUME && is_known_as_a_disk(store, listed);
    if (seen->is_new || is_a_disk || !tagset_equal(&listed->tags, &resource->tags)) {
        struct provenance provenance = {type, store->env->region, listed->id, listed->restored_from,
                                        seen->was_a_disk || is_a_disk};
        seen->was_a_disk = provenance.was_a_disk = origin_is_a_former_disk(&provenance, &listed->tags);
        resource->origin = origin_of(&provenance, &listed->tags);
    }
    const struct timing timing = env_timing(store->env);
    if (resource_observe(resource, &timing, store->env->config->owner, &listed->tags, began) || changed) {
        seen->changed = true;
        store_note(store, resource);
    }
}

static int compare_listed(const void *left, const void *right)
{
    return strcmp(((const struct listed *)left)->id, ((const struct listed *)right)->id);
}

static struct listed *find_listed(const struct listed_set *found, char *id)
{
    size_t index;
    return VEC_SEARCH(found, &(struct listed){.id = id}, compare_listed, &index) ? &found->items[index] : NULL;
}

/* An instance says which are its own: a read by attachment also holds the volumes that outlive it. */
static void name_parents(const struct store *store, enum resource_type type, const struct strvec *parent_ids,
                         struct listed_set *found)
{
    VEC_EACH (parent_id, parent_ids) {
        const struct resource *parent = store_find(store, resource_kind(type)->parent, *parent_id);
        for (size_t i = 0; parent && i < parent->seen.attached.len; i++) {
            struct listed *listed = find_listed(found, parent->seen.attached.items[i]);
            if (listed && !listed->parent_id)
                listed->parent_id = xstrdup(parent->id);
        }
    }
}

bool filter_is_by_id(enum resource_type type, const struct listing_filter *filter)
{
    return filter->values.len > 0 && str_eq(filter->name, tag_api(type)->id_filter);
}

static bool passes_filter(const struct listing_filter *filter, const struct tagset *tags)
{
    const char *key = filter->name ? str_after(filter->name, TAG_FILTER_PREFIX) : NULL;
    if (key)
        return tagset_find(tags, key) && strvec_has_sorted(&filter->values, tagset_value(tags, key));
    VEC_EACH (wanted, &filter->values)
        if (tagset_find(tags, *wanted))
            return true;
    return filter->values.len == 0;
}

static void remove_unseen(struct store *store, enum resource_type type, const struct listing_filter *filter,
                          double began)
{
    if (!filter_is_by_id(type, filter)) {
        VEC_EACH (resource, &store->tables[type])
            if ((*resource)->read_at < began && passes_filter(filter, &(*resource)->tags))
                store_remove(store, *resource, began);
        return;
    }
    VEC_EACH (id, &filter->values) {
        const struct resources children = store_children(store, type, *id);
        VEC_EACH (child, &children)
            store_remove(store, *child, began);
        store_remove(store, store_find(store, type, *id), began);
    }
}

/* Their children are listed again too. */
static void note_relisted(struct store *store, struct resource *resource)
{
    if (resource && resource_kind(resource->type)->found == FOUND_BY_TAG) {
        resource->seen.relisted = true;
        store_note(store, resource);
    }
}

void store_absorb(struct store *store, enum resource_type type, const struct listing_filter *filter,
                  struct listed_set *found, double began)
{
    /* In order, so that the tables grow at their ends. */
    struct resources moved = {0};
    VEC_SORT(found, compare_listed);
    env_learn_account(store->env, found->account);
    if (resource_kind(type)->found == FOUND_BY_PARENT)
        name_parents(store, type, &filter->values, found);
    VEC_EACH (listed, found) {
        bool is_repeated = listed > found->items && str_eq(listed[-1].id, listed->id);
        if (!is_repeated && store->keeps(store->context, type, listed))
            take(store, type_by_tags(type, &listed->tags), listed, began, &moved);
        if (!filter_is_by_id(type, filter))
            note_relisted(store, store_find(store, type, listed->id));
    }
    VEC_SORT(&moved, compare_by_parent);
    VEC_EACH (resource, &moved)
        *VEC_INSERT(&store->by_parent[type], place_by_parent(store, *resource)) = *resource;
    VEC_FREE(&moved);

    const struct timing timing = env_timing(store->env);
    VEC_EACH (id, &found->unchanged) {
        struct resource *known = store_find(store, type, *id);
        if (known)
            known->read_at = fmax(known->read_at, began);
        if (known && recent_writes_are_past(&known->recent_writes, &timing, began))
            recent_writes_done(&known->recent_writes);
        note_relisted(store, known);
    }
    EACH_TYPE_IN (each, type)
        remove_unseen(store, each, filter, began);
}

void store_remove_unlisted(struct store *store, enum resource_type type, struct listed_set *found, double began)
{
    VEC_SORT(found, compare_listed);
    EACH_TYPE_IN (each, type)
        VEC_EACH (resource, &store->tables[each])
            if (!find_listed(found, (*resource)->id))
                store_remove(store, *resource, began);
}

void store_sweep(struct store *store, enum resource_type type)
{
    EACH_TYPE_IN (each, type) {
        VEC_EACH (item, &store->tables[each]) {
            const struct listed listed = {.id = (*item)->id,
                                          .tags = (*item)->tags,
                                          .parent_id = (char *)(*item)->seen.parent_id,
                                          .ends_with_node = (*item)->seen.ends_with_node};
            if (!store->keeps(store->context, type, &listed))
                store_remove(store, *item, INFINITY);
        }
    }
}

static void drop_gone(struct resources *resources, bool owns)
{
    unsigned kept = 0;
    VEC_EACH (resource, resources) {
        if (!(*resource)->seen.gone)
            resources->items[kept++] = *resource;
        else if (owns)
            resource_free(*resource);
    }
    resources->len = kept;
}

void store_collect(struct store *store)
{
    unsigned types_with_gone = 0;
    VEC_EACH (resource, &store->news) {
        struct resource_seen *seen = &(*resource)->seen;
        seen->is_news = seen->is_new = seen->changed = seen->relisted = false;
        types_with_gone |= seen->gone ? RUNNING_BIT((*resource)->type) : 0;
    }
    VEC_FREE(&store->news);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (types_with_gone & RUNNING_BIT(type)) {
            drop_gone(&store->by_parent[type], false);
            drop_gone(&store->tables[type], true);
        }
    }
}

void store_done(struct store *store)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        VEC_EACH (resource, &store->tables[type])
            resource_free(*resource);
        VEC_FREE(&store->tables[type]);
        VEC_FREE(&store->by_parent[type]);
    }
    VEC_FREE(&store->news);
}
