/*
 * Each key that is in place or desired gets a fate:
 *
 *                     desired                                not desired
 *   absent            SET                                    -
 *   ours              SET                                    REMOVE; RETAIN if nothing may be removed
 *   nobody's          SET if on_conflict allows, or LEAVE    LEAVE
 *   a rival's         LEAVE                                  LEAVE
 *
 * In an undo, the key's reversal decides instead. Then holds and the want of room take some fates back. The marker
 * lists what is SET or RETAINed.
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
    bool owned, inherited;
    bool released; /* it leaves the marker: now, or once it is SET */
    bool shares_hash;
    bool ambiguous; /* the marker could not say that this key is ours, as against another with its hash */
    enum skip_reason setting_held, removal_held;
    enum fate fate;
    enum skip_reason skipped;
};

struct planner {
    const struct plan_input *input;
    const struct desired *desired;
    struct markers markers;
    VEC(struct entry) entries; /* sorted by key; without our marker and aws: keys, which take no slot */
};

static const struct {
    const char *name, *event_name;
} actions[ACTION_COUNT] = {
    [ACTION_ADD] = {"add", "tag.added"},
    [ACTION_UPDATE] = {"update", "tag.updated"},
    [ACTION_REMOVE] = {"remove", "tag.removed"},
    [ACTION_ADOPT] = {"adopt", "tag.adopted"},
    [ACTION_RELEASE] = {"release", "tag.released"},
};

const char *action_name(enum action action)
{
    return actions[action].name;
}

const char *action_event_name(enum action action)
{
    return actions[action].event_name;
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
    VEC_EACH (new, &planner->desired->tags) {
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

static int compare_hash(const void *left, const void *right)
{
    return key_hash_compare(&(*(struct entry *const *)left)->hash, &(*(struct entry *const *)right)->hash);
}

static void note_twin(const struct planner *planner, struct entry *entry, const struct entry *other)
{
    entry->shares_hash = true;
    entry->ambiguous |= !entry->new || (other->new && (looks_foreign(planner, entry) || looks_foreign(planner, other)));
}

static void find_shared_hashes(struct planner *planner)
{
    VEC(struct entry *) sorted = {0};
    VEC_EACH (entry, &planner->entries)
        *VEC_PUSH(&sorted) = entry;
    VEC_SORT(&sorted, compare_hash);
    for (size_t i = 0; i < sorted.len; i++) {
        for (size_t j = i + 1; j < sorted.len && compare_hash(&sorted.items[i], &sorted.items[j]) == 0; j++) {
            note_twin(planner, sorted.items[i], sorted.items[j]);
            note_twin(planner, sorted.items[j], sorted.items[i]);
        }
    }
    VEC_FREE(&sorted);
}

static int compare_key(const void *key, const void *entry)
{
    return strcmp(key, ((const struct entry *)entry)->key);
}

static struct entry *find_entry(const struct planner *planner, const char *key)
{
    size_t index;
    return VEC_SEARCH(&planner->entries, key, compare_key, &index) ? &planner->entries.items[index] : NULL;
}

/* Of two holds on one change, the first gives the reason. */
static void note_holds(struct planner *planner, const struct holds *holds)
{
    VEC_EACH (hold, holds) {
        struct entry *entry = find_entry(planner, hold->key);
        if (!entry)
            continue;
        if (!hold->value && !entry->removal_held)
            entry->removal_held = hold->reason;
        if (!entry->setting_held && entry->new != NULL &&str_eq(hold->value, entry->new->value))
            entry->setting_held = hold->reason;
    }
}

/* Leaves the key as it is, and ours if it was. */
static void hold_back(struct entry *entry, enum skip_reason reason)
{
    entry->fate = entry->owned ? FATE_RETAIN : FATE_LEAVE;
    entry->released = false;
    if (entry->new ? differs(entry) : reason != SKIP_CONFLICT)
        entry->skipped = reason;
}

static bool overwrites(const struct entry *entry)
{
    return entry->old && !entry->owned && !entry->inherited && !str_eq(entry->old->value, entry->new->value);
}

/* What holds back the change that the entry asks for. */
static enum skip_reason hold_of(const struct plan_input *input, const struct entry *entry)
{
    enum skip_reason held = entry->new ? entry->setting_held : entry->removal_held;
    return held || (entry->new && !overwrites(entry)) ? held : input->losses_wait;
}

static void decide_desired(const struct plan_input *input, struct entry *entry)
{
    bool may_set = !entry->old || entry->owned || entry->inherited || input->on_conflict == CONFLICT_OVERWRITE ||
                   (input->on_conflict == CONFLICT_ADOPT && str_eq(entry->old->value, entry->new->value));
    enum skip_reason held = hold_of(input, entry);
    if (entry->new->is_own_source && entry->old &&str_eq(entry->old->value, entry->new->value))
        entry->fate = FATE_LEAVE;
    else if (!may_set || entry->new->is_own_source)
        hold_back(entry, SKIP_CONFLICT);
    else if (held && differs(entry))
        hold_back(entry, held);
    else
        entry->fate = FATE_SET;
}

static void decide_undesired(const struct plan_input *input, struct entry *entry)
{
    if (!entry->owned && !entry->inherited)
        return;
    enum skip_reason held = hold_of(input, entry);
    bool is_protected = key_is_protected(input->protection, entry->key);
    if (is_protected && input->goal == GOAL_PURGE) {
        entry->released = true;
    } else if (is_protected || input->goal == GOAL_UPSERT) {
        hold_back(entry, SKIP_NONE);
    } else if (held) {
        hold_back(entry, held);
    } else {
        entry->fate = FATE_REMOVE;
    }
}

static void decide_reversal(const struct plan_input *input, struct entry *entry, bool may_be_ours)
{
    const struct reversal *reversal = reversals_find(input->reversals, entry->key);
    enum reversal_stage stage = reversal ? reversal_stage(reversal, entry->old, entry->owned) : REVERSAL_DONE;
    hold_back(entry, SKIP_NONE);
    if (stage == REVERSAL_DONE)
        return;

    entry->skipped = key_is_protected(input->protection, entry->key) ? SKIP_PROTECTED
                     : stage == REVERSAL_OVERTAKEN                   ? SKIP_CHANGED
                     : !may_be_ours || entry->shares_hash            ? SKIP_CONFLICT
                     : stage == REVERSAL_DUE                         ? hold_of(input, entry)
                                                                     : SKIP_NONE;
    if (entry->skipped)
        return;
    entry->fate = stage == REVERSAL_TO_RELEASE ? FATE_LEAVE : entry->new ? FATE_SET : FATE_REMOVE;
    entry->released = entry->new && !reversal->before.owned;
}

static void decide(const struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    enum claim claim = markers_claim(&planner->markers, entry->hash);
    bool may_be_ours = claim != CLAIM_RIVAL && !entry->ambiguous && !key_is_reserved(input->protection, entry->key);
    entry->owned = may_be_ours && entry->old && (claim == CLAIM_OURS || entry->old->remembered);
    entry->inherited = input->inherited && tagset_find(input->inherited, entry->key);

    if (input->goal == GOAL_UNDO)
        decide_reversal(input, entry, may_be_ours);
    else if (input->goal == GOAL_RELEASE)
        entry->released = entry->owned;
    else if (!may_be_ours)
        hold_back(entry, SKIP_CONFLICT);
    else if (entry->new)
        decide_desired(input, entry);
    else
        decide_undesired(input, entry);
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
        if (!entry->old)
            hold_back(entry, SKIP_NO_ROOM);
        return !entry->old;
    }
    if (input->goal == GOAL_UPSERT || input->goal == GOAL_UNDO || input->losses_wait || entry->shares_hash ||
        entry->removal_held)
        return false;
    entry->fate = FATE_REMOVE;
    entry->skipped = SKIP_NO_ROOM;
    return true;
}

static bool stays_listed(const struct planner *planner, struct key_hash hash)
{
    VEC_EACH (entry, &planner->entries)
        if ((entry->fate == FATE_SET || entry->fate == FATE_RETAIN) && key_hash_compare(&entry->hash, &hash) == 0)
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
            hold_back(entry, SKIP_NO_ROOM);
}

/* Leaves out the later sources first, and within one the later keys. False if even the marker has no room. */
static bool make_room(struct planner *planner)
{
    size_t needed = slots_needed(planner);
    for (unsigned source = SOURCE_NONE + 1; source-- > 0;) {
        for (size_t i = planner->entries.len; needed >= TAG_LIMIT && i-- > 0;) {
            struct entry *entry = &planner->entries.items[i];
            if (entry->fate == FATE_SET && entry->new->source == source)
                needed -= leave_out(planner->input, entry);
        }
    }
    if (needed < TAG_LIMIT) {
        if (planner->input->goal != GOAL_UPSERT)
            claim_nothing_after(planner, first_waiting_for_room(planner));
        return true;
    }

    VEC_EACH (entry, &planner->entries)
        if (entry->fate == FATE_SET)
            hold_back(entry, SKIP_NO_ROOM);
    return false;
}

static void list_change(const struct entry *entry, struct plan *plan)
{
    struct change change = {.key = entry->key, .old = entry->old, .new = entry->new, .was_owned = entry->owned};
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
    change.is_loss = !change.new || overwrites(entry);
    plan->losses += change.is_loss;
    *VEC_PUSH(&plan->changes) = change;
    if (change.action == ACTION_UPDATE && !entry->owned)
        *VEC_PUSH(&plan->claims) = (struct change){.action = ACTION_ADOPT, .key = entry->key, .old = entry->old};
}

static void list_release(const struct planner *planner, const struct entry *entry, struct plan *plan)
{
    struct change change = {.action = ACTION_RELEASE, .key = entry->key, .was_owned = true};
    if (entry->fate == FATE_SET)
        change.new = entry->new;
    else if (markers_claim(&planner->markers, entry->hash) == CLAIM_OURS)
        change.old = entry->old;
    if (change.old || change.new)
        *VEC_PUSH(&plan->changes) = change;
}

static void desire_former_values(const struct plan_input *input, struct desired *restored)
{
    VEC_EACH (reversal, input->reversals) {
        const struct tag_state *before = &reversal->before;
        const struct tag *tag = tagset_find(input->in_place, reversal->key);
        if (before->value)
            *VEC_PUSH(&restored->tags) =
                (struct desired_tag){.key = reversal->key,
                                     .value = before->value,
                                     .source = SOURCE_NONE,
                                     .launch = before->launch_unknown ? tag && tag->launch : before->launch};
    }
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

    if (input->goal == GOAL_UNDO)
        desire_former_values(input, &plan->restored);
    planner.desired = input->goal == GOAL_UNDO ? &plan->restored : input->desired;
    merge_keys(&planner);
    find_shared_hashes(&planner);
    if (input->holds)
        note_holds(&planner, input->holds);
    VEC_EACH (entry, &planner.entries)
        decide(&planner, entry);
    bool has_room = make_room(&planner);

    VEC_EACH (entry, &planner.entries) {
        list_change(entry, plan);
        if (entry->released)
            list_release(&planner, entry, plan);
    }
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
    VEC_FREE(&plan->claims);
    VEC_FREE(&plan->restored.tags);
}
