#include "ekstagd/core/room.h"

size_t room_slots_needed(const struct planner *planner)
{
    size_t needed = 0;
    VEC_EACH (entry, &planner->entries)
        needed += entry->fate == FATE_SET || (entry->old && entry->fate != FATE_REMOVE);
    return needed;
}

/* Goes through the tags that are to be set, from the first to give way. Begin with NULL. */
static struct entry *next_to_yield(const struct planner *planner, const struct entry *previous)
{
    struct entry *entries = planner->entries.items;
    size_t end = previous ? (size_t)(previous - entries) : planner->entries.len;
    for (unsigned source = (previous ? previous->new->source : SOURCE_NONE) + 1; source-- > 0;) {
        for (size_t i = end; i-- > 0;)
            if (entries[i].fate == FATE_SET && entries[i].new->source == source)
                return &entries[i];
        end = planner->entries.len;
    }
    return NULL;
}

static bool is_ever_evicted(const struct planner *planner, const struct entry *entry)
{
    return planner->input->goal != GOAL_UPSERT && planner->input->goal != GOAL_UNDO && !entry->shares_hash;
}

/* True if that frees a slot. Which tags have to go is open until a template that is being read shows which can. */
static bool leave_out(struct planner *planner, struct entry *entry, bool *is_open)
{
    if (!entry->owned) {
        if (!entry->old)
            entry_hold_back(entry, SKIP_NO_ROOM);
        return !entry->old;
    }
    if (!is_ever_evicted(planner, entry) || planner->input->evicts_none || entry->removal_held)
        return false;
    bool hides_gift = entry_hides_gift(planner, entry);
    *is_open |= hides_gift && planner->input->gift.is_on_its_way;
    if (*is_open)
        entry_hold_back(entry, SKIP_WAITING);
    if (*is_open || hides_gift)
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

/* No tag is written that would have to yield to a mapped key, once that key's source has been read. */
static void keep_room_for_undecided(struct planner *planner)
{
    const struct plan_input *input = planner->input;
    size_t wanted = room_slots_needed(planner);
    VEC_EACH (tag, &input->desired->undecided)
        wanted += !tagset_find(input->in_place, tag->key);
    for (struct entry *entry = NULL; wanted >= TAG_LIMIT && (entry = next_to_yield(planner, entry));) {
        if (entry->new->source < SOURCE_MAPPED_TAGS ||
            (entry->owned && (!is_ever_evicted(planner, entry) || entry_hides_gift(planner, entry))))
            continue;
        wanted -= entry->owned || !entry->old;
        entry_hold_back(entry, SKIP_NO_ROOM);
    }
}

bool room_make(struct planner *planner)
{
    size_t needed = room_slots_needed(planner);
    bool is_open = false;
    for (struct entry *entry = NULL; needed >= TAG_LIMIT && (entry = next_to_yield(planner, entry));)
        needed -= leave_out(planner, entry, &is_open);
    if (needed < TAG_LIMIT) {
        if (planner->input->goal != GOAL_UPSERT)
            claim_nothing_after(planner, first_waiting_for_room(planner));
        if (planner->input->goal <= GOAL_UPSERT)
            keep_room_for_undecided(planner);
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
    for (struct entry *entry = NULL; needed > TAG_LIMIT && (entry = next_to_yield(planner, entry));) {
        if (entry->setting_held || !adds_at_launch(planner, entry))
            continue;
        entry_drop_launch_flag(planner, entry);
        entry->skipped = SKIP_UNSAFE;
        entry->why = "it gets no launch flag, since with the launch template's tags a new instance would have over 50";
        needed--;
    }
    return needed < TAG_LIMIT;
}
