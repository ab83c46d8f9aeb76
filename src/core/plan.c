/*
 * Each key that is in place or desired gets a fate:
 *
 *                     desired                                not desired
 *   absent            SET                                    -
 *   ours              SET                                    REMOVE; RETAIN if nothing may be removed
 *   nobody's          SET if on_conflict allows, or LEAVE    LEAVE
 *   a rival's         LEAVE                                  LEAVE
 *
 * A tag that hides a launch template's is not removed: it is SET to the template's value, and then released. In an
 * undo, the key's reversal decides instead. Then holds and the want of room take some fates back. The marker lists what
 * is SET or RETAINed.
 */
#include "ekstagd/core/plan.h"

#include "ekstagd/core/autoscaler.h"
#include "ekstagd/core/room.h"

#include <string.h>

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
    if (!tag_key_is_aws(key) && (!old || old != planner->markers.own.tag))
        *VEC_PUSH(&planner->entries) = (struct entry){.key = key, .old = old, .new = new, .hash = marker_hash(key)};
}

static void merge_keys(struct planner *planner, const struct desired *desired)
{
    const struct tagset *in_place = planner->input->in_place;
    size_t next = 0;
    VEC_EACH (new, &desired->tags) {
        for (; next < in_place->len && strcmp(in_place->items[next].key, new->key) < 0; next++)
            add_entry(planner, in_place->items[next].key, &in_place->items[next], NULL);
        bool present = next < in_place->len && str_eq(in_place->items[next].key, new->key);
        add_entry(planner, new->key, present ? &in_place->items[next++] : NULL, new);
    }
    for (; next < in_place->len; next++)
        add_entry(planner, in_place->items[next].key, &in_place->items[next], NULL);
}

/* Two desired keys can share a hash for as long as neither could be someone else's. We may have withheld a flag. */
static bool looks_foreign(const struct planner *planner, const struct entry *entry)
{
    return entry->old && (!str_eq(entry->old->value, entry->new->value) || entry->old->launch > entry->new->launch ||
                          markers_claim(&planner->markers, entry->hash) != CLAIM_OURS);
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

static void find_owner(const struct planner *planner, struct entry *entry)
{
    enum claim claim = markers_claim(&planner->markers, entry->hash);
    entry->may_be_ours =
        claim != CLAIM_RIVAL && !entry->ambiguous && !key_is_reserved(planner->input->protection, entry->key);
    entry->owned = entry->may_be_ours && entry->old && (claim == CLAIM_OURS || entry->old->remembered);
    entry->list = marker_plan_list_in_place(planner, entry);
}

static void heed_template_at_launch(struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    if (!entry->new || !entry->new->launch)
        return;
    const char *given = planner_gift(planner, entry->key);
    entry->is_unfit =
        input->unfit_for_launch && str_eq(tagset_value(input->unfit_for_launch, entry->key), entry->new->value);
    if (entry->is_unfit || (entry->new->is_default &&given &&*given))
        entry_drop_launch_flag(planner, entry);
    else if (entry->new->is_default && input->gift.state == GIFT_UNREAD)
        entry->setting_held = SKIP_WAITING;
}

/* What the template gave comes back when no source asks for the key, or only a default does. */
static void heed_template_on_node(struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    bool falls_back = entry->new ? entry->new->is_default &&entry_differs(entry)
                                 : input->goal != GOAL_UPSERT && !key_is_protected(input->protection, entry->key);
    if (!falls_back || !entry_hides_gift(planner, entry))
        return;
    if (input->gift.state == GIFT_UNREAD) {
        entry->setting_held = entry->removal_held = SKIP_WAITING;
        return;
    }

    /* Nothing can show any more whether a deleted version gave the key, so it stays. */
    const char *given =
        input->gift.state == GIFT_LOST && !entry->new ? entry->old->value : planner_gift(planner, entry->key);
    if (!entry->new || (given && *given && !str_eq(given, entry->new->value))) {
        entry_adjust(planner, entry, (struct desired_tag){.key = entry->key, .value = given, .source = SOURCE_NONE});
        entry->restores = true;
    }
}

static bool overwrites(const struct entry *entry)
{
    return entry->old && !entry->owned && !str_eq(entry->old->value, entry->new->value);
}

/* What holds back the change that the entry asks for. */
static enum skip_reason hold_of(const struct entry *entry)
{
    return entry->new ? entry->setting_held : entry->removal_held;
}

static enum on_conflict conflict_choice(const struct planner *planner, const struct entry *entry)
{
    return on_conflict_for(entry->new->on_conflict, planner->input->on_conflict);
}

/* An empty value is absent, unless it hides one that the launch template gave, or may have. */
static bool default_gives_way(struct planner *planner, const struct entry *entry)
{
    const struct plan_input *input = planner->input;
    if (!entry->new->is_default || !overwrites(entry))
        return false;
    if (*entry->old->value || input->origin.is_asg || conflict_choice(planner, entry) != CONFLICT_OVERWRITE)
        return *entry->old->value;
    planner->uses_gift |= input->gift.state != GIFT_NONE;
    const char *given = planner_gift(planner, entry->key);
    return input->gift.state == GIFT_UNREAD || (given && *given);
}

/* Someone has put a value of their own in place of ours, and we have nothing better than a default. */
static bool default_is_superseded(const struct planner *planner, const struct entry *entry)
{
    const struct marker_reading *own = &planner->markers.own;
    const struct desired_tag *wanted = entry->new;
    if (!wanted || !wanted->is_default || !entry->old || !entry->owned || entry->shares_hash)
        return false;
    return *entry->old->value && !str_eq(entry->old->value, wanted->value) &&
           marker_disproves(&own->marker, own->verified, entry->hash);
}

static bool estimate_gives_way(const struct entry *entry)
{
    return entry->new->source == SOURCE_HINTS && entry->old &&
           !entry->owned &&autoscaler_key_is_estimated(entry->key) && autoscaler_quantity_is_valid(entry->old->value);
}

/* Once that tag was ours, a mapped tag would read the launch template's value, which someone has chosen to hide. */
static bool hides_a_source(struct planner *planner, const struct entry *entry)
{
    const struct plan_input *input = planner->input;
    if (!entry->new->is_tried || input->origin.is_asg)
        return false;
    planner->uses_gift |= input->gift.state != GIFT_NONE;
    const char *given = planner_gift(planner, entry->key);
    return input->gift.state == GIFT_UNREAD || (given && *given && !str_eq(given, entry->old->value));
}

static void yield_to_author(struct entry *entry)
{
    entry_hold_back(entry, SKIP_CONFLICT);
    if (!*entry->old->value)
        entry->why = "someone else has set this key with no value; delete that tag, or see on_conflict";
}

static void decide_desired(struct planner *planner, struct entry *entry)
{
    enum on_conflict choice = conflict_choice(planner, entry);
    if (estimate_gives_way(entry)) {
        choice = CONFLICT_KEEP;
        entry->why = "the hint is an estimate, so someone else's valid quantity stays, whatever on_conflict says";
    }
    bool is_equal = entry->old && str_eq(entry->old->value, entry->new->value);
    bool may_set =
        !entry->old || entry->owned || choice == CONFLICT_OVERWRITE || (choice == CONFLICT_ADOPT && is_equal);
    bool gives_way = default_gives_way(planner, entry);
    bool is_foreign = entry->old && !entry->owned;
    bool is_source = is_foreign && (entry->new->is_source || (may_set && hides_a_source(planner, entry)));
    enum skip_reason held = hold_of(entry);
    if (default_is_superseded(planner, entry))
        entry->released = true;
    else if (gives_way || (is_source && is_equal))
        entry->fate = FATE_LEAVE;
    else if (is_source && !entry->new->is_source && planner->input->gift.state == GIFT_UNREAD)
        entry_hold_back(entry, SKIP_WAITING);
    else if (!may_set || is_source)
        yield_to_author(entry);
    else if (held && entry_differs(entry))
        entry_hold_back(entry, held);
    else
        entry->fate = FATE_SET;
}

static void decide_restoration(struct entry *entry)
{
    enum skip_reason held = entry->removal_held || !entry_differs(entry) ? entry->removal_held : entry->setting_held;
    entry->fate = entry_differs(entry) ? FATE_SET : FATE_LEAVE;
    entry->released = true;
    if (held)
        entry_hold_back(entry, held);
}

/* Ours breaks the tag policy, and someone has put a value of their own in its place. */
static bool was_corrected(const struct planner *planner, const struct entry *entry)
{
    const struct marker_reading *own = &planner->markers.own;
    VEC_EACH (skip, &planner->input->desired->skipped)
        if (skip->skipped == SKIP_TAG_POLICY && str_eq(skip->key, entry->key))
            return marker_disproves(&own->marker, own->verified, entry->hash);
    return false;
}

static void decide_undesired(const struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    if (!entry->owned)
        return;
    enum skip_reason held = hold_of(entry);
    bool is_protected = key_is_protected(input->protection, entry->key);
    if ((is_protected && input->goal == GOAL_PURGE) || was_corrected(planner, entry)) {
        entry->released = true;
    } else if (is_protected || input->goal == GOAL_UPSERT) {
        entry_hold_back(entry, SKIP_NONE);
    } else if (entry->list == LIST_HINTED && input->unread_hints && glob_match_any(input->unread_hints, entry->key)) {
        entry_hold_back(entry, SKIP_WAITING);
        entry->why = "it may come from user data that is not understood, so it stays";
    } else if (held) {
        entry_hold_back(entry, held);
    } else {
        entry->fate = FATE_REMOVE;
    }
}

static void decide_reversal(const struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    const struct reversal *reversal = reversals_find(&planner->inheritance.reversals, entry->key);
    enum reversal_stage stage = reversal ? reversal_stage(reversal, entry->old, entry->owned) : REVERSAL_DONE;
    entry_hold_back(entry, SKIP_NONE);
    if (stage == REVERSAL_DONE)
        return;
    if (reversal->is_lost && stage == REVERSAL_DUE) {
        entry->skipped = SKIP_WAITING;
        entry->why = "the version of the launch template that would say what the node should have is deleted";
        return;
    }

    entry->skipped = key_is_protected(input->protection, entry->key) ? SKIP_PROTECTED
                     : stage == REVERSAL_OVERTAKEN                   ? SKIP_CHANGED
                     : !entry->may_be_ours || entry->shares_hash     ? SKIP_CONFLICT
                     : stage == REVERSAL_DUE                         ? hold_of(entry)
                                                                     : SKIP_NONE;
    if (entry->skipped)
        return;
    entry->fate = stage == REVERSAL_TO_RELEASE ? FATE_LEAVE : entry->new ? FATE_SET : FATE_REMOVE;
    entry->released = entry->new && !reversal->before.owned;
}

static void decide(struct planner *planner, struct entry *entry)
{
    const struct plan_input *input = planner->input;
    if (input->goal == GOAL_UNDO)
        decide_reversal(planner, entry);
    else if (input->goal == GOAL_RELEASE)
        entry->released = entry->owned;
    else if (!entry->may_be_ours)
        entry_hold_back(entry, SKIP_CONFLICT);
    else if (entry->restores)
        decide_restoration(entry);
    else if (entry->new)
        decide_desired(planner, entry);
    else
        decide_undesired(planner, entry);
}

static enum loss loss_of(const struct planner *planner, const struct entry *entry)
{
    const struct marker_reading *own = &planner->markers.own;
    const struct desired_tag *wanted = entry->new;
    if (!wanted || entry->restores || entry->fate == FATE_REMOVE)
        return LOSS_REMOVAL;
    if (!entry->old)
        return LOSS_NONE;
    if (str_eq(entry->old->value, wanted->value)) {
        const struct desired *desired = planner->input->desired;
        const struct desired_tag *asked = desired ? desired_find(desired, entry->key) : NULL;
        bool was_set_by_us = entry->owned && marker_list_of(&own->marker, entry->hash) == LIST_COVERING;
        return was_set_by_us && entry->old->launch && asked && !asked->launch ? LOSS_FLAG : LOSS_NONE;
    }
    if (!entry->owned)
        return LOSS_OVERWRITE;
    if (wanted->follows_change || marker_disproves(&own->marker, own->verified, entry->hash))
        return LOSS_NONE;
    if (wanted->source > SOURCE_MAPPED_TAGS)
        return LOSS_COPIED;
    return wanted->source == SOURCE_EXTRA_TAGS || wanted->is_default || wanted->passed_over ? LOSS_REWRITE
                                                                                            : LOSS_MAPPED;
}

static void list_change(const struct planner *planner, const struct entry *entry, struct plan *plan)
{
    struct change change = {.key = entry->key, .old = entry->old, .new = entry->new, .was_owned = entry->owned};
    change.action = !entry->new ? ACTION_REMOVE : !entry->old ? ACTION_ADD : ACTION_UPDATE;
    if (entry->skipped) {
        struct change *skipped = VEC_PUSH(&plan->skipped);
        *skipped = change;
        skipped->skipped = entry->skipped;
        skipped->why = entry->why;
        const struct tag *holder = markers_holder(&planner->markers, entry->hash);
        if (holder && holder != planner->markers.own.tag && entry->skipped == SKIP_CONFLICT)
            skipped->rival = holder->key + strlen(MARKER_KEY_PREFIX);
    }

    if (entry->fate == FATE_LEAVE || entry->fate == FATE_RETAIN)
        return;
    if (!entry->new || entry->fate == FATE_REMOVE) {
        change.action = ACTION_REMOVE;
        change.new = NULL;
    } else if (!entry_differs(entry)) {
        if (entry->owned)
            return;
        change.action = ACTION_ADOPT;
    }
    change.loss = loss_of(planner, entry);
    change.was_hinted = entry->list == LIST_HINTED;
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
    if (change.old && entry->restores)
        change.loss = LOSS_REMOVAL;
    if (change.old || change.new)
        *VEC_PUSH(&plan->changes) = change;
}

/* False if the undo does not concern the resource, whose marker then stays as it is too. */
static bool desire_former_values(struct planner *planner, struct plan *plan)
{
    inheritance_make(planner->input, &planner->markers, &planner->inheritance);
    plan->uses_gift = planner->inheritance.uses_gift;
    VEC_EACH (reversal, &planner->inheritance.reversals) {
        const struct tag_state *before = &reversal->before;
        if (before->value)
            *VEC_PUSH(&plan->restored.tags) = (struct desired_tag){
                .key = reversal->key, .value = before->value, .source = SOURCE_NONE, .launch = before->launch};
    }
    return planner->inheritance.reversals.len > 0 || planner->inheritance.marker_is_stale;
}

static void plan_marker(const struct planner *planner, bool has_room, bool may_launch, struct plan *plan)
{
    const struct marker_reading *own = &planner->markers.own;
    struct marker_plan *keys = &plan->marker_plan;
    marker_plan_make(planner, may_launch, keys);
    if (keys->len == 0) {
        plan->marker_differs = own->tag != NULL;
    } else if (has_room) {
        bool launch = marker_plan_format(keys, NULL, 0, plan->marker);
        bool is_same = own->tag && own->tag->launch == launch && str_eq(own->tag->value, plan->marker);
        struct marker planned = marker_parse(plan->marker);
        plan->marker_differs = !is_same && !(keys->suffices && marker_count(&own->marker) <= marker_count(&planned));
    }
    plan->free_slots = has_room ? TAG_LIMIT - room_slots_needed(planner) - (keys->len > 0) : 0;
    if (planner->input->origin.is_asg && planner->input->gift.state == GIFT_KNOWN && !may_launch)
        VEC_EACH (key, keys)
            plan->marker_stays_behind |= key->after.list == LIST_COVERING;
}

void plan_make(const struct plan_input *input, struct plan *plan)
{
    struct planner planner = {.input = input, .markers = markers_read(input->in_place, input->owner, input->origin)};
    *plan = (struct plan){.read_only = planner.markers.newer_format};
    marker_key(input->owner, plan->marker_key);
    if (plan->read_only)
        return;

    if (input->goal == GOAL_UNDO && !desire_former_values(&planner, plan)) {
        inheritance_done(&planner.inheritance);
        return;
    }
    merge_keys(&planner, input->goal == GOAL_UNDO ? &plan->restored : input->desired);
    find_shared_hashes(&planner);
    VEC_EACH (entry, &planner.entries) {
        find_owner(&planner, entry);
        if (input->goal != GOAL_UNDO && input->goal != GOAL_RELEASE && !default_is_superseded(&planner, entry))
            (input->origin.is_asg ? heed_template_at_launch : heed_template_on_node)(&planner, entry);
    }
    if (input->holds)
        note_holds(&planner, input->holds);
    VEC_EACH (entry, &planner.entries)
        decide(&planner, entry);
    bool has_room = room_make(&planner), may_launch = input->origin.is_asg && room_make_at_launch(&planner);

    VEC_EACH (entry, &planner.entries) {
        list_change(&planner, entry, plan);
        if (entry->released)
            list_release(&planner, entry, plan);
    }
    plan_marker(&planner, has_room, may_launch, plan);
    plan->uses_gift |= planner.uses_gift;
    plan->adjusted = planner.adjusted;
    VEC_FREE(&planner.entries);
    inheritance_done(&planner.inheritance);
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
    VEC_FREE(&plan->marker_plan);
    VEC_FREE(&plan->restored.tags);
    free(TAKE(plan->adjusted));
}
