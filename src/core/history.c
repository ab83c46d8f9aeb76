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
    if (!kept && !(kept = tsearch(xstrdup(text), &history->texts, compare_texts)))
        out_of_memory();
    return *kept;
}

void history_add(struct change_history *history, struct past_change change)
{
    const char **texts[] = {&change.place.account,         &change.place.region,        &change.place.cluster,
                            &change.place.group,           &change.place.resource,      &change.reversal.key,
                            &change.reversal.before.value, &change.reversal.after.value};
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
    order = order ? order : str_order(left->cluster, right->cluster);
    return order ? order : (int)left->kind - (int)right->kind;
}

static int order_tags(const struct past_change *left, const struct past_change *right)
{
    int order = order_places(&left->place, &right->place);
    return order ? order : strcmp(left->reversal.key, right->reversal.key);
}

static int compare_changes(const void *left_item, const void *right_item)
{
    const struct past_change *left = left_item, *right = right_item;
    int order = order_tags(left, right);
    order = order ? order : (left->time > right->time) - (left->time < right->time);
    return order ? order : (left->order > right->order) - (left->order < right->order);
}

static bool same_state(const struct tag_state *left, const struct tag_state *right)
{
    return str_eq(left->value, right->value) && left->launch == right->launch && left->owned == right->owned;
}

static bool leads_to(const struct past_change *earlier, const struct past_change *later)
{
    return same_state(&earlier->reversal.after, &later->reversal.before);
}

/*
 * The first of one tag's changes with `step` 1, or the last with -1, going from that end. A command's output gives them
 * all one time, so among ties it is the one that no other leads to, or follows from.
 */
static const struct past_change *end_of_chain(const struct past_change *end, size_t count, ptrdiff_t step)
{
    ptrdiff_t ties = 1;
    while (ties < (ptrdiff_t)count && ties < MOST_TIES && end[ties * step].time == end->time)
        ties++;
    for (ptrdiff_t i = 0; i < ties; i++) {
        const struct past_change *change = &end[i * step];
        bool is_linked = false;
        for (ptrdiff_t k = 0; k < ties; k++)
            is_linked |= step > 0 ? leads_to(&end[k * step], change) : leads_to(change, &end[k * step]);
        if (!is_linked)
            return change;
    }
    return end;
}

static void add_reversal(struct change_history *history, const struct past_change *first,
                         const struct past_change *last)
{
    if (!last->reversal.is_unconfirmed && same_state(&first->reversal.before, &last->reversal.after))
        return;
    size_t count = history->resources.len;
    if (count == 0 || order_places(&history->resources.items[count - 1].place, &last->place) != 0)
        VEC_PUSH(&history->resources)->place = last->place;
    struct reversals *reversals = &history->resources.items[history->resources.len - 1].reversals;
    *VEC_PUSH(reversals) = (struct reversal){first->reversal.key, first->reversal.before, last->reversal.after,
                                             last->reversal.is_unconfirmed, last->reversal.before};
}

void history_sum_up(struct change_history *history)
{
    VEC_SORT(&history->changes, compare_changes);
    const struct past_change *changes = history->changes.items;
    for (size_t first = 0, end = 1; first < history->changes.len; first = end++) {
        while (end < history->changes.len && order_tags(&changes[first], &changes[end]) == 0)
            end++;
        add_reversal(history, end_of_chain(&changes[first], end - first, 1),
                     end_of_chain(&changes[end - 1], end - first, -1));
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

void history_done(struct change_history *history)
{
    VEC_FREE(&history->changes);
    VEC_EACH (resource, &history->resources)
        VEC_FREE(&resource->reversals);
    VEC_FREE(&history->resources);
    tdestroy(TAKE(history->texts), free);
}
