/*
 * Each key that is in place or desired gets a fate:
 *
 *                     desired                                not desired
 *   absent            SET                                    -
 *   ours              SET                                    REMOVE; RETAIN if nothing may be removed
 *   nobody's          SET if on_conflict allows, or LEAVE    LEAVE
 *   a rival's         LEAVE                                  LEAVE
 *
 * Then holds and the want of room take some fates back. The marker lists what is SET or RETAINed.
 */
#include "ekstagd/core/plan.h"

#include "ekstagd/base/text.h"

#include <string.h>

enum fate {
    FATE_LEAVE,
    FATE_RETAIN,
    FATE_SET,
    FATE_REMOVE,
};

struct entry {
    const char *key;
    const struct tag *old;
    const struct desired_tag *new;
    struct key_hash hash;
    bool owned;
    bool shares_hash;
    bool ambiguous; /* the marker could not say that this key is ours, as against another with its hash */
    enum fate fate;
    enum skip_reason skipped;
};

struct planner {
    const struct plan_input *input;
    struct markers markers;
    VEC(struct entry) entries; /* sorted by key; without our marker and aws: keys, which take no slot */
};

const char *action_name(enum action action)
{
    static const char *const names[ACTION_COUNT] = {"add", "update", "remove", "adopt"};
    return names[action];
}

static void add_entry(struct planner *planner, const char *key, const struct tag *old, const struct desired_tag *new)
{
    if (!tag_key_is_aws(key) && (!old || old != planner->markers.own))
        *VEC_PUSH(&planner->entries) = (struct entry){.key = key, .old = old, .new = new, .hash = marker_hash(key)};
}

static void merge_keys(struct planner *planner)
{
    const struct tagset *in_place = planner->input->in_place;
    size_t next = 0;
    VEC_EACH (new, &planner->input->desired->tags) {
        for (; next < in_place->len && strcmp(in_place->items[next].key, new->key) < 0; next++)
            add_entry(planner, in_place->items[next].key, &in_place->items[next], NULL);
        bool present = next < in_place->len && str_eq(in_place->items[next].key, new->key);
        add_entry(planner, new->key, present ? &in_place->items[next++] : NULL, new);
    }
    for (; next < in_place->len; next++)
        add_entry(planner, in_place->items[next].key, &in_place->items[next], NULL);
}

static bool differs(const struct entry *entry)
{
    return !entry->old || !str_eq(entry->old->value, entry->new->value) || entry->old->launch != entry->new->launch;
}

/* Two desired keys can share a hash for as long as neither could be someone else's. */
static bool looks_foreign(const struct planner *planner, const struct entry *entry)
{
    return entry->old && (differs(entry) || markers_claim(&planner->markers, entry->hash) != CLAIM_OURS);
}

static void find_shared_hashes(struct planner *planner)
{
    VEC_EACH (entry, &planner->entries) {
        VEC_EACH (other, &planner->entries) {
            if (other == entry || memcmp(&other->hash, &entry->hash, sizeof entry->hash) != 0)
                continue;
            entry->shares_hash = true;
            entry->ambiguous |=
                !entry->new || (other->new && (looks_foreign(planner, entry) || looks_foreign(planner, other)));
        }
    }
}

/* Leaves the key as it is, and ours if it was. */
static void hold_back(struct entry *entry, enum skip_reason reason)
{
    entry->fate = entry->owned ? FATE_RETAIN : FATE_LEAVE;
    if (entry->new ? differs(entry) : reason != SKIP_CONFLICT)
        entry->skipped = reason;
}

static enum skip_reason find_hold(const struct plan_input *input, const char *key, const char *value)
{
    if (input->holds)
        VEC_EACH (hold, input->holds)
            if (str_eq(hold->key, key) && str_eq(hold->value, value))
                return hold->reason;
    return SKIP_NONE;
}

static void decide_desired(const struct plan_input *input, struct entry *entry, bool inherited)
{
    bool may_set = !entry->old || entry->owned || inherited || input->on_conflict == CONFLICT_OVERWRITE ||
                   (input->on_conflict == CONFLICT_ADOPT && str_eq(entry->old->value, entry->new->value));
    enum skip_reason held = find_hold(input, entry->key, entry->new->value);
    if (!may_set)
        hold_back(entry, SKIP_CONFLICT);
    else if (held && differs(entry))
        hold_back(entry, held);
    else
        entry->fate = FATE_SET;
}

static void decide_undesired(const struct plan_input *input, struct entry *entry, bool inherited)
{
    if (!entry->owned && !inherited)
        return;
    enum skip_reason held = find_hold(input, entry->key, NULL);
    if (key_is_protected(input->protection, entry->key)) {
        if (input->goal != GOAL_PURGE)
            hold_back(entry, SKIP_NONE);
    } else if (input->goal == GOAL_UPSERT) {
        hold_back(entry, SKIP_NONE);
    } else if (held) {
        hold_back(entry, held);
    } else {
        entry->fate = FATE_REMOVE;
    }
}

static void decide(const struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    enum claim claim = markers_claim(&planner->markers, entry->hash);
    if (claim == CLAIM_RIVAL || entry->ambiguous || key_is_reserved(input->protection, entry->key)) {
        hold_back(entry, SKIP_CONFLICT);
        return;
    }

    entry->owned = entry->old && (claim == CLAIM_OURS || entry->old->remembered);
    bool inherited = input->inherited && tagset_find(input->inherited, entry->key);
    if (entry->new)
        decide_desired(input, entry, inherited);
    else
        decide_undesired(input, entry, inherited);
}

static size_t slots_needed(const struct planner *planner)
{
    size_t needed = 0;
    VEC_EACH (entry, &planner->entries)
        needed += entry->fate == FATE_SET || (entry->old && entry->fate != FATE_REMOVE);
    return needed;
}

/* True if that frees a slot. */
static bool leave_out(const struct plan_input *input, struct entry *entry)
{
    if (!entry->owned) {
        /* A tag in place is not claimed either, or the next plan would remove it to make room. */
        if (!entry->old || input->goal != GOAL_UPSERT)
            hold_back(entry, SKIP_NO_ROOM);
        return !entry->old;
    }
    if (input->goal == GOAL_UPSERT || entry->shares_hash || find_hold(input, entry->key, NULL))
        return false;
    entry->fate = FATE_REMOVE;
    entry->skipped = SKIP_NO_ROOM;
    return true;
}

/* Leaves out the later sources first, and within one the later keys. False if even the marker has no room. */
static bool make_room(struct planner *planner)
{
    size_t needed = slots_needed(planner);
    for (unsigned source = SOURCE_COUNT; source-- > 0;) {
        for (size_t i = planner->entries.len; needed >= TAG_LIMIT && i-- > 0;) {
            struct entry *entry = &planner->entries.items[i];
            if (entry->fate == FATE_SET && entry->new->source == source)
                needed -= leave_out(planner->input, entry);
        }
    }
    if (needed < TAG_LIMIT)
        return true;

    VEC_EACH (entry, &planner->entries)
        if (entry->fate == FATE_SET)
            hold_back(entry, SKIP_NO_ROOM);
    return false;
}

static void list_change(const struct entry *entry, struct plan *plan)
{
    struct change change = {.key = entry->key, .old = entry->old, .new = entry->new};
    change.action = !entry->new ? ACTION_REMOVE : !entry->old ? ACTION_ADD : ACTION_UPDATE;
    if (entry->skipped) {
        struct change *skipped = VEC_PUSH(&plan->skipped);
        *skipped = change;
        skipped->skipped = entry->skipped;
    }

    if (entry->fate == FATE_LEAVE || entry->fate == FATE_RETAIN)
        return;
    if (!entry->new || entry->fate == FATE_REMOVE) {
        change.action = ACTION_REMOVE;
        change.new = NULL;
    } else if (!differs(entry)) {
        if (entry->owned)
            return;
        change.action = ACTION_ADOPT;
    }
    *VEC_PUSH(&plan->changes) = change;
}

static void plan_marker(const struct planner *planner, bool has_room, struct plan *plan)
{
    VEC(struct key_hash) claimed = {0};
    VEC_EACH (entry, &planner->entries)
        if (entry->fate == FATE_SET || entry->fate == FATE_RETAIN)
            *VEC_PUSH(&claimed) = entry->hash;

    const struct tag *own = planner->markers.own;
    if (claimed.len == 0) {
        plan->marker_differs = own != NULL;
    } else if (has_room) {
        marker_format(claimed.items, claimed.len, plan->marker);
        plan->marker_differs = !own || own->launch || !str_eq(own->value, plan->marker);
    }
    plan->free_slots = has_room ? TAG_LIMIT - slots_needed(planner) - (claimed.len > 0) : 0;
    VEC_FREE(&claimed);
}

void plan_make(const struct plan_input *input, struct plan *plan)
{
    struct planner planner = {.input = input, .markers = markers_read(input->in_place, input->owner)};
    *plan = (struct plan){.read_only = planner.markers.newer_format};
    marker_key(input->owner, plan->marker_key);
    if (plan->read_only)
        return;

    merge_keys(&planner);
    find_shared_hashes(&planner);
    if (input->goal != GOAL_RELEASE)
        VEC_EACH (entry, &planner.entries)
            decide(&planner, entry);
    bool has_room = make_room(&planner);

    VEC_EACH (entry, &planner.entries)
        list_change(entry, plan);
    plan_marker(&planner, has_room, plan);
    VEC_FREE(&planner.entries);
}

bool plan_is_empty(const struct plan *plan)
{
    return plan->changes.len == 0 && !plan->marker_differs;
}

void plan_done(struct plan *plan)
{
    VEC_FREE(&plan->changes);
    VEC_FREE(&plan->skipped);
}
