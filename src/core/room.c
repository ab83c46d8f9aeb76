#include "ekstagd/core/room.h"

size_t room_slots_needed(const struct planner *planner)
{
    size_t needed = 0;
    VEC_EACH (entry, &planner->entries)
        needed += entry->fate == FATE_SET || (entry->old && entry->fate != FATE_REMOVE);
    return needed;
}

/* True if that frees a slot. */
static bool leave_out(struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    if (!entry->owned) {
        if (!entry->old)
            entry_hold_back(entry, SKIP_NO_ROOM);
        return !entry->old;
    }
    if (input->goal == GOAL_UPSERT || input->goal == GOAL_UNDO || input->evicts_none || entry->shares_hash ||
        entry->removal_held || entry_hides_gift(planner, entry))
        return false;
    entry->fate = FATE_REMOVE;
    entry->skipped = SKIP_NO_ROOM;
    return true;
}

static bool stays_listed(const struct planner *planner, struct key_hash hash)
{
    VEC_EACH (entry, &planner->entries)
        if (entry_is_listed(entry) && key_hash_compare(&entry->hash, &hash) == 0)
            return true;
    return false;
}

/* A tag that is left out stops asking for room if it is held, or if it falls to a rival once our marker drops it. */
static bool waits_for_room(const struct planner *planner, const struct entry *entry)
{
    return entry->new && entry->skipped == SKIP_NO_ROOM && !entry->setting_held &&
           (!markers_rival_lists(&planner->markers, entry->hash) ||
            (entry->shares_hash && stays_listed(planner, entry->hash)));
}

static bool comes_after(const struct entry *entry, const struct entry *other)
{
    return entry->new->source != other->new->source ? entry->new->source > other->new->source : entry > other;
}

static const struct entry *first_waiting_for_room(const struct planner *planner)
{
    const struct entry *first = NULL;
    VEC_EACH (entry, &planner->entries)
        if (waits_for_room(planner, entry) && (!first || comes_after(first, entry)))
            first = entry;
    return first;
}

/* The next plan would remove such a tag, to make room for the one that waits. */
static void claim_nothing_after(struct planner *planner, const struct entry *waiting)
{
    VEC_EACH (entry, &planner->entries)
        if (waiting && entry->fate == FATE_SET && !entry->owned && comes_after(entry, waiting))
            entry_hold_back(entry, SKIP_NO_ROOM);
}

bool room_make(struct planner *planner)
{
    size_t needed = room_slots_needed(planner);
    for (unsigned source = SOURCE_NONE + 1; source-- > 0;) {
        for (size_t i = planner->entries.len; needed >= TAG_LIMIT && i-- > 0;) {
            struct entry *entry = &planner->entries.items[i];
            if (entry->fate == FATE_SET && entry->new->source == source)
                needed -= leave_out(planner, entry);
        }
    }
    if (needed < TAG_LIMIT) {
        if (planner->input->goal != GOAL_UPSERT)
            claim_nothing_after(planner, first_waiting_for_room(planner));
        return true;
    }

    VEC_EACH (entry, &planner->entries)
        if (entry->fate == FATE_SET)
            entry_hold_back(entry, SKIP_NO_ROOM);
    return false;
}

/* Whether it takes a slot of a new instance's that the template does not take anyway. */
static bool adds_at_launch(const struct planner *planner, const struct entry *entry)
{
    bool launches =
        entry->fate == FATE_SET ? entry->new->launch : entry->fate != FATE_REMOVE && entry->old && entry->old->launch;
    return launches && !planner_gift(planner, entry->key);
}

bool room_make_at_launch(struct planner *planner)
{
    const struct template_gift *gift = &planner->input->gift;
    const struct marker_reading *own = &planner->markers.own;
    if (gift->state == GIFT_UNREAD)
        return own->marker.form == MARKER_CURRENT && own->tag->launch;

    size_t needed = gift->state == GIFT_KNOWN ? tagset_slots_used(gift->tags) : 0;
    VEC_EACH (entry, &planner->entries)
        needed += adds_at_launch(planner, entry);
    for (unsigned source = SOURCE_NONE + 1; source-- > 0;) {
        for (size_t i = planner->entries.len; needed > TAG_LIMIT && i-- > 0;) {
            struct entry *entry = &planner->entries.items[i];
            if (entry->fate != FATE_SET || entry->new->source != source || entry->setting_held ||
                !adds_at_launch(planner, entry))
                continue;
            entry_drop_launch_flag(planner, entry);
            entry->skipped = SKIP_UNSAFE;
            entry->why =
                "it gets no launch flag, since with the launch template's tags a new instance would have over 50";
            needed--;
        }
    }
    return needed < TAG_LIMIT;
}
