#include "ekstagd/core/marker_plan.h"

/* Format 1 does not tell a hint from another tag. */
static enum marker_list list_on_asg(const struct marker_reading *own, const struct entry *entry)
{
    if (entry->old && entry->old->launch)
        return LIST_COVERING;
    enum marker_list list = own->marker.origin.is_asg ? marker_list_of(&own->marker, entry->hash) : LIST_NONE;
    return list == LIST_NONE ? LIST_HINTED : list == LIST_COVERING ? LIST_PLAIN : list;
}

static enum marker_list list_on_node(const struct planner *planner, const struct entry *entry)
{
    enum marker_list list = marker_list_of(&planner->markers.own.marker, entry->hash);
    return list == LIST_COVERING || (entry->old && !markers_hide_nothing(&planner->markers, entry->hash))
               ? LIST_COVERING
               : LIST_PLAIN;
}

enum marker_list marker_plan_list_in_place(const struct planner *planner, const struct entry *entry)
{
    if (planner->input->origin.is_asg)
        return list_on_asg(&planner->markers.own, entry);
    return planner->input->gift.state == GIFT_NONE ? LIST_PLAIN : list_on_node(planner, entry);
}

static bool is_vouched_for(const struct marker_reading *own, const struct entry *entry)
{
    if (own->marker.form == MARKER_KEYS_ONLY)
        return entry->owned;
    return entry->owned && marker_is_among(&own->marker, own->verified, entry->hash);
}

static struct planned_key plan_key(const struct planner *planner, const struct entry *entry)
{
    struct marker_entry before = {entry->hash, entry->list, 0};
    if (is_vouched_for(&planner->markers.own, entry))
        before.check = marker_check(entry->key, entry->old->value);
    if (entry->fate != FATE_SET)
        return (struct planned_key){entry->key, before, before};

    const struct desired_tag *new = entry->new;
    struct marker_entry after = {entry->hash, entry->list, marker_check(entry->key, new->value)};
    if (planner->input->origin.is_asg)
        after.list = new->launch                   ? LIST_COVERING
                     : entry->is_unfit             ? LIST_WITHHELD
                     : new->source == SOURCE_HINTS ? LIST_HINTED
                                                   : LIST_PLAIN;
    if (!entry->old)
        before.list = after.list;
    return (struct planned_key){entry->key, entry_differs(entry) ? before : after, after};
}

static bool is_said(const struct marker_reading *own, const struct entry *entry, const struct planned_key *key)
{
    if (entry->fate == FATE_SET && entry_differs(entry))
        return false;
    return own->marker.form == MARKER_KEYS_ONLY || (marker_list_of(&own->marker, entry->hash) == key->after.list &&
                                                    (key->after.check == 0 || is_vouched_for(own, entry)));
}

void marker_plan_make(const struct planner *planner, bool may_launch, struct marker_plan *plan)
{
    const struct marker_reading *own = &planner->markers.own;
    *plan = (struct marker_plan){.origin = planner->input->origin, .may_launch = may_launch};
    bool lists_all = marker_is_valid(&own->marker) && !own->is_copy, says_all = true, launches = false;
    VEC_EACH (entry, &planner->entries) {
        if (!entry_is_listed(entry))
            continue;
        struct planned_key *key = VEC_PUSH(plan);
        *key = plan_key(planner, entry);
        lists_all &= marker_list_of(&own->marker, entry->hash) != LIST_NONE;
        says_all &= is_said(own, entry, key);
        launches |= may_launch && key->after.list == LIST_COVERING;
    }
    plan->lists_all = lists_all;
    plan->launches = own->tag && own->tag->launch;
    plan->suffices =
        lists_all && says_all && plan->launches == launches && (!launches || own->marker.form == MARKER_CURRENT);
}

static bool is_set(const char *key, const struct tag *tags, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_eq(tags[i].key, key))
            return true;
    return !tags;
}

bool marker_plan_format(const struct marker_plan *plan, const struct tag *tags, size_t count,
                        char value[MARKER_VALUE_SIZE])
{
    struct marker_entry entries[MARKER_HASH_LIMIT];
    size_t used = 0;
    bool launches = false;
    VEC_EACH (key, plan) {
        entries[used] = is_set(key->key, tags, count) ? key->after : key->before;
        launches |= plan->may_launch && entries[used].list == LIST_COVERING;
        used++;
    }
    marker_format(plan->origin, entries, used, value);
    return launches;
}
