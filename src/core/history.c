#include "ekstagd/core/history.h"

#include "ekstagd/base/text.h"

#include <search.h>
#include <string.h>

/* More changes of one tag than this at one time are repeats. */
#define MOST_TIES 8

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static const char *keep(struct change_history *history, const char *text)
{
    if (!text)
        return NULL;
    char **kept = tfind(text, &history->texts, compare_texts);
    if (!kept)
        kept = tsearch(xstrdup(text), &history->texts, compare_texts);
    require_memory(kept != NULL);
    return *kept;
}

void history_add(struct change_history *history, struct past_change change)
{
    const char **texts[] = {&change.place.account, &change.place.region,   &change.place.cluster,
                            &change.place.group,   &change.place.resource, &change.key,
                            &change.before.value,  &change.after.value,    &change.run};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = keep(history, *texts[i]);
    change.order = history->changes.len;
    *VEC_PUSH(&history->changes) = change;
}

static int order_places(const struct history_place *left, const struct history_place *right)
{
    int order = str_order(left->resource, right->resource);
    order = order ? order : str_order(left->account, right->account);
    order = order ? order : str_order(left->region, right->region);

    /* A node's disk may become the cluster's. An Auto Scaling group and a classic load balancer may have one name. */
    bool is_a_volume = left->resource && str_after(left->resource, resource_kind(RESOURCE_VOLUME)->id_prefix);
    return order || is_a_volume ? order : (left->kind == KIND_CLUSTER) - (right->kind == KIND_CLUSTER);
}

static int order_tags(const struct past_change *left, const struct past_change *right)
{
    int order = order_places(&left->place, &right->place);
    return order ? order : strcmp(left->key, right->key);
}

static int compare_changes(const void *left_item, const void *right_item)
{
    const struct past_change *left = left_item, *right = right_item;
    int order = order_tags(left, right);
    order = order ? order : (left->time > right->time) - (left->time < right->time);
    order = order ? order : (left->seq > right->seq) - (left->seq < right->seq);
    return order ? order : (left->order > right->order) - (left->order < right->order);
}

/* A command's output gives all its changes one time. The first is then the one that no other leads to. */
static const struct past_change *first_of_ties(const struct past_change *changes, const struct past_change *end)
{
    const struct past_change *ties_end = changes + 1;
    while (ties_end < end && ties_end < changes + MOST_TIES && ties_end->time == changes->time)
        ties_end++;
    for (const struct past_change *change = changes; change < ties_end; change++) {
        bool follows = false;
        for (const struct past_change *other = changes; other < ties_end; other++)
            follows |= tag_state_equal(&other->after, &change->before);
        if (!follows)
            return change;
    }
    return changes;
}

/* By number, since a clock can be set back. */
static const struct past_change *first_of_run(const struct past_change *changes, const struct past_change *end)
{
    const struct past_change *first = changes;
    for (const struct past_change *change = changes; change < end; change++)
        if (change->run == first->run && change->seq > 0 && change->seq < first->seq)
            first = change;
    return first;
}

/* Had it been made, the next would not have found someone else's value, which may be a newer one. */
static bool came_to_nothing(const struct past_change *change, const struct past_change *next)
{
    return change->is_unconfirmed && !change->before.owned && next->before.value && !next->before.owned &&
           !str_eq(next->before.value, change->after.value);
}

/* From the changes of one tag. It takes up to two of `states` for each. */
static struct reversal reverse(const struct past_change *changes, const struct past_change *end,
                               struct tag_state *states)
{
    const struct past_change *first = changes->seq ? first_of_run(changes, end) : first_of_ties(changes, end);
    while (first + 1 < end && came_to_nothing(first, first + 1))
        first++;
    struct reversal reversal = {.key = first->key, .before = first->before, .since = changes->time, .left = states};
    for (const struct past_change *change = changes; change < end; change++) {
        states[reversal.left_count++] = change->after;
        if (change->is_unconfirmed && change->before.owned)
            states[reversal.left_count++] = change->before;
    }
    return reversal;
}

void history_sum_up(struct change_history *history)
{
    VEC_SORT(&history->changes, compare_changes);
    const struct past_change *changes = history->changes.items;
    struct tag_state *states = history->states = xcalloc(2 * history->changes.len + 1, sizeof *states);
    struct past_resource *resource = NULL;
    for (size_t first = 0, end = 1; first < history->changes.len; first = end++) {
        while (end < history->changes.len && order_tags(&changes[first], &changes[end]) == 0)
            end++;
        if (!resource || order_places(&resource->place, &changes[first].place) != 0) {
            resource = VEC_PUSH(&history->resources);
            resource->place = changes[end - 1].place;
        }
        for (size_t i = first; i < end; i++)
            resource->was_a_disk |= changes[i].is_on_former_disk || changes[i].place.type == RESOURCE_VOLUME;
        struct reversal reversal = reverse(&changes[first], &changes[end], states);
        states += reversal.left_count;
        *VEC_PUSH(&resource->reversals) = reversal;
    }
    VEC_FREE(&history->changes);
}

static int compare_place(const void *place, const void *resource)
{
    return order_places(place, &((const struct past_resource *)resource)->place);
}

const struct past_resource *history_find(const struct change_history *history, const struct history_place *place)
{
    size_t index;
    return VEC_SEARCH(&history->resources, place, compare_place, &index) ? &history->resources.items[index] : NULL;
}

static int compare_id(const void *id, const void *resource)
{
    return str_order(id, ((const struct past_resource *)resource)->place.resource);
}

bool history_has_disk(const struct change_history *history, const char *id)
{
    size_t index;
    return VEC_SEARCH(&history->resources, id, compare_id, &index) && history->resources.items[index].was_a_disk;
}

void history_done(struct change_history *history)
{
    VEC_FREE(&history->changes);
    VEC_EACH (resource, &history->resources)
        VEC_FREE(&resource->reversals);
    VEC_FREE(&history->resources);
    free(TAKE(history->states));
    tdestroy(TAKE(history->texts), free);
}
