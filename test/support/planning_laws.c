/* The laws are stated over the calls and the tags that they leave, and not over how the planner chose them. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/step.h"
#include "support/check.h"
#include "support/planning_trial.h"

#include <string.h>
#include <sys/param.h>

#define MOST_CALLS 300
#define TRIAL CLEANUP(trial_done) struct trial

static bool on_asg(const struct trial *trial)
{
    return trial->drawn->place == PLACE_ASG;
}

static bool on_node(const struct trial *trial)
{
    return trial->drawn->place == PLACE_NODE;
}

static bool removes(const struct trial *trial)
{
    return trial->drawn->goal == GOAL_SYNC || trial->drawn->goal == GOAL_PURGE;
}

static const char *known_gift(const struct trial *trial, const char *key)
{
    return trial->drawn->gift.state == GIFT_KNOWN ? tagset_value(&trial->drawn->given, key) : NULL;
}

/* The node had this key at the start, and nothing shows that we were the first to give it. */
static bool may_be_from_template(const struct trial *trial, const char *key)
{
    const struct deed *deed = trial_deed(trial, OWNER_MAIN, key);
    bool tells = trial->drawn->records[OWNER_MAIN].kind == RECORD_HERE;
    return on_node(trial) && tagset_find(&trial->drawn->in_place, key) &&
           (!(tells && deed && deed->list == LIST_PLAIN) || str_after(key, "twin-"));
}

static bool waits_for_template(const struct trial *trial, const char *key)
{
    return trial->drawn->gift.state == GIFT_UNREAD && may_be_from_template(trial, key);
}

/* The value that a node's tag is to go back to, or NULL. */
static const char *due_back(const struct trial *trial, const char *key)
{
    const struct desired_tag *wanted = desired_find(&trial->desired, key);
    const char *given = may_be_from_template(trial, key) ? known_gift(trial, key) : NULL;
    if (wanted)
        return wanted->is_default && given && *given ? given : NULL;
    return removes(trial) && !key_is_protected(&trial->protection, key) ? given : NULL;
}

/* But for the limit of 50 tags. */
static bool should_launch(const struct trial *trial, const struct desired_tag *wanted)
{
    const char *given = known_gift(trial, wanted->key);
    return wanted->launch && !str_eq(tagset_value(&trial->drawn->unfit, wanted->key), wanted->value) &&
           !(wanted->is_default && given && *given);
}

static size_t slots_at_launch(const struct trial *trial, const struct tagset *tags)
{
    size_t slots = trial->drawn->gift.state == GIFT_KNOWN ? tagset_slots_used(&trial->drawn->given) : 0;
    VEC_EACH (tag, tags)
        slots += tag->launch && !tag_key_is_aws(tag->key) && !known_gift(trial, tag->key);
    return slots;
}

static bool is_unread_hint(const struct trial *trial, const char *key)
{
    return glob_match_any(&trial->drawn->unread_hints, key);
}

static void check_removal(const struct trial *trial, const char *key)
{
    const struct tag *tag = tagset_find(&trial->tags, key);
    CHECK(removes(trial) && tag && !trial_is_held(trial, key, NULL) && !has_twin_in(&trial->tags, key));
    CHECK(trial_owns(trial, tag) && !key_is_protected(&trial->protection, key));

    /* A node never has less than its template gave, whether or not the planner could read that. */
    CHECK(!(on_node(trial) && tagset_find(&trial->drawn->given, key) && tagset_find(&trial->drawn->in_place, key)));

    const struct deed *deed = trial_deed(trial, OWNER_MAIN, key);
    if (deed && deed->list == LIST_HINTED && !tag->launch && is_unread_hint(trial, key))
        CHECK(desired_find(&trial->desired, key));
}

static void check_setting(const struct trial *trial, const struct tag *tag)
{
    const struct desired_tag *wanted = desired_find(&trial->desired, tag->key);
    const struct tag *old = tagset_find(&trial->tags, tag->key);
    const char *back = old && strvec_contains(&trial->ours, tag->key) ? due_back(trial, tag->key) : NULL;
    CHECK(str_eq(tag->value, back ? back : wanted ? wanted->value : NULL));
    CHECK(!tag->launch || (wanted && should_launch(trial, wanted)));
    CHECK(!old || !str_eq(old->value, tag->value) || old->launch != tag->launch);
    CHECK(trial_may_take(trial, tag->key) && !trial_is_held(trial, tag->key, tag->value));
    CHECK(trial_lists(trial, tag->key));

    /* A default could hide what an unread template gives. */
    if (wanted && wanted->is_default && trial->drawn->gift.state == GIFT_UNREAD)
        CHECK(!tag->launch && !(on_node(trial) && old && *old->value && tagset_find(&trial->drawn->given, tag->key)));
}

static bool may_give_up(const struct trial *trial, const struct tag *tag)
{
    bool is_lost = trial->drawn->gift.state == GIFT_LOST && may_be_from_template(trial, tag->key) && removes(trial) &&
                   !desired_find(&trial->desired, tag->key);
    const struct desired_tag *wanted = desired_find(&trial->desired, tag->key);
    bool beats_default =
        wanted && wanted->is_default &&
        (!str_eq(tag->value, tagset_value(&trial->wrote, tag->key)) || trial_shares_check_with_twin(trial, tag->key));
    return trial->drawn->goal == GOAL_RELEASE || trial_has_twin(trial, tag->key) || is_lost || beats_default ||
           str_eq(tag->value, due_back(trial, tag->key)) ||
           (trial->drawn->goal == GOAL_PURGE && key_is_protected(&trial->protection, tag->key));
}

/* A new marker claims nothing of another's, and leaves no orphan. It is malformed if it goes. */
static void check_marker(struct trial *trial, const struct marker *marker)
{
    struct strvec ours = {0};
    VEC_EACH (tag, &trial->tags) {
        const struct desired_tag *wanted = desired_find(&trial->desired, tag->key);
        if (marker_list_of(marker, marker_hash(tag->key)) == LIST_NONE) {
            CHECK(!trial_owns(trial, tag) || may_give_up(trial, tag));
        } else if (trial_owns(trial, tag) || trial_may_take(trial, tag->key)) {
            strvec_add(&ours, tag->key);
            if (wanted && str_eq(wanted->value, tag->value))
                tagset_put(&trial->wrote, tag->key, tag->value, false);
        } else {
            /* The marker cannot help listing a twin, which check_removal and check_setting then guard. */
            CHECK(trial_has_twin(trial, tag->key) && !wanted);
        }
    }
    strvec_done(&trial->ours);
    trial->ours = ours;
}

static void write_marker(struct trial *trial, const struct step *step)
{
    const struct tag *tag = &step->tags[0];
    struct marker marker = marker_parse(tag->value);
    struct marker_origin here = planning_case_origin(trial->drawn);
    if (step->deletes) {
        CHECK(step->tag_count == 1 && !marker_is_valid(&marker));
    } else {
        CHECK(marker.form == MARKER_CURRENT && strlen(tag->value) < TAG_VALUE_LIMIT);
        CHECK(marker.origin.is_asg == here.is_asg && memcmp(marker.origin.text, here.text, sizeof here.text) == 0);
        CHECK(!tag->launch || (on_asg(trial) && marker.lists[LIST_COVERING].count > 0));
    }
    check_marker(trial, &marker);
    if (step->deletes)
        tagset_remove(&trial->tags, tag->key);
    else
        tagset_put(&trial->tags, tag->key, tag->value, tag->launch);
    trial->marked = true;
    trial_read_markers(trial);

    /* With the marker written, the process may as well be a new one. */
    VEC_EACH (other, &trial->tags)
        other->remembered = false;
}

static bool has_own_check(const struct trial *trial, const char *key)
{
    return !keys_share_checks(marker_count(&trial->markers[OWNER_MAIN])) && !str_after(key, "twin-");
}

/* The tags may be copied between any two calls, and the copy then owns what the marker vouches for. */
static void check_vouching(const struct trial *trial, const struct step *step)
{
    VEC_EACH (tag, &trial->tags)
        if (step->has_marker && trial_vouches(trial, tag->key))
            CHECK(str_eq(tag->value, tagset_value(&trial->wrote, tag->key)));
    for (size_t i = step->has_marker; i < step->tag_count && !step->deletes; i++)
        CHECK(trial_vouches(trial, step->tags[i].key) || !has_own_check(trial, step->tags[i].key));
}

/* Our value may be one that a rival's copy has a check for, and a removal changes any check that is shared. */
static bool moves_proof(const struct trial *trial, enum case_owner owner, uint64_t verified_before)
{
    uint64_t moved = verified_before ^ trial->verified[owner];
    if (!moved || !record_is_copy(&trial->drawn->records[owner]))
        return false;
    if (owner != OWNER_MAIN)
        return true;
    VEC_EACH (tag, &trial->tags)
        if (!trial->marked && marker_is_among(&trial->markers[owner], moved, marker_hash(tag->key)))
            return true;
    return false;
}

/* Tag by tag, so that a call which AWS applies in part is covered too. */
static void carry_out(struct trial *trial, const struct step *step)
{
    CHECK(step->tag_count > 0 && step->tag_count <= TAGS_PER_CALL);
    size_t allowed = MAX(tagset_slots_used(&trial->tags), TAG_LIMIT);
    size_t allowed_at_launch = MAX(slots_at_launch(trial, &trial->tags), TAG_LIMIT);
    uint64_t verified[OWNER_COUNT];
    memcpy(verified, trial->verified, sizeof verified);
    for (size_t i = 0; i < step->tag_count; i++) {
        const struct tag *tag = &step->tags[i];
        CHECK(tag_text_is_valid(tag->key, TAG_KEY_LIMIT) && tag_text_is_valid(tag->value, TAG_VALUE_LIMIT));
        CHECK(str_eq(tag->key, CASE_MARKER) == (i == 0 && step->has_marker));
        if (i == 0 && step->has_marker) {
            write_marker(trial, step);
        } else if (step->deletes) {
            check_removal(trial, tag->key);
            tagset_remove(&trial->tags, tag->key);
        } else {
            check_setting(trial, tag);
            strvec_add(&trial->ours, tag->key);
            tagset_put(&trial->wrote, tag->key, tag->value, false);
            tagset_put(&trial->tags, tag->key, tag->value, tag->launch);
        }
        CHECK(tagset_slots_used(&trial->tags) <= allowed);
    }
    trial_read_markers(trial);
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++)
        trial->proof_moved |= moves_proof(trial, owner, verified[owner]);
    check_vouching(trial, step);

    /* No call of ours stops the group from launching. */
    CHECK(!on_asg(trial) || slots_at_launch(trial, &trial->tags) <= allowed_at_launch);
}

static void write_all(struct choices *choices, struct trial *trial)
{
    bool has_set = false;
    for (size_t calls = 0;; calls++) {
        CHECK(calls < MOST_CALLS);
        CLEANUP(plan_done) struct plan plan;
        trial_plan(trial, &trial->tags, &plan);
        struct step_limits limits = {.tags = choose(choices, 4) ? 0 : choose(choices, 30)};
        limits.marker_alone = calls < 4 && choose(choices, 4) == 0;
        struct step step;
        if (!step_next(&plan, limits, &step)) {
            CHECK(plan_is_empty(&plan));
            return;
        }
        CHECK(!limits.tags || step.tag_count - step.has_marker <= limits.tags);
        CHECK(!limits.marker_alone || step.deletes || (step.has_marker && step.tag_count == 1));
        CHECK(!(has_set && step.deletes) || (step.has_marker && on_node(trial)) || trial->proof_moved);
        has_set = !step.deletes;

        /* The step borrows from the tags, which are about to change. */
        CLEANUP(tagset_done) struct tagset before = TAKE(trial->tags);
        copy_tags(&before, &trial->tags);
        carry_out(trial, &step);
    }
}

static const struct change *find_skip(const struct plan *plan, const char *key)
{
    VEC_EACH (change, &plan->skipped)
        if (str_eq(change->key, key))
            return change;
    return NULL;
}

static bool can_yield(const struct trial *trial, const struct tag *tag)
{
    bool hides = may_be_from_template(trial, tag->key) &&
                 (trial->drawn->gift.state != GIFT_KNOWN || known_gift(trial, tag->key));
    return trial_owns(trial, tag) && !hides && !trial_has_twin(trial, tag->key) &&
           !trial_is_held(trial, tag->key, NULL);
}

/* A tag has no room only if the resource is full, and nothing of ours that comes later could yield to it. */
static void check_no_room(const struct trial *trial, const struct plan *plan, const struct desired_tag *left_out)
{
    CHECK(tagset_slots_used(&trial->tags) >= TAG_LIMIT - !tagset_find(&trial->tags, CASE_MARKER));
    if (trial->drawn->goal == GOAL_UPSERT || tagset_find(&trial->tags, left_out->key))
        return;
    VEC_EACH (other, &trial->desired.tags) {
        const struct tag *tag = tagset_find(&trial->tags, other->key);
        if (tag && (other->source != left_out->source ? other->source > left_out->source : other > left_out))
            CHECK(!can_yield(trial, tag) || find_skip(plan, tag->key));
    }
}

static bool is_held_back(const struct trial *trial, const char *key)
{
    const char *back = due_back(trial, key);
    return back && (trial_is_held(trial, key, back) || trial_is_held(trial, key, NULL));
}

static void check_skip(const struct trial *trial, const struct plan *plan, const struct desired_tag *wanted,
                       enum skip_reason reason)
{
    if (reason == SKIP_NO_ROOM)
        check_no_room(trial, plan, wanted);
    else if (reason == SKIP_CONFLICT)
        CHECK(!trial_may_take(trial, wanted->key) || trial_has_twin(trial, wanted->key));
    else if (reason == SKIP_UNSAFE)
        CHECK(wanted->launch && slots_at_launch(trial, &trial->tags) >= TAG_LIMIT);
    else if (reason == SKIP_WAITING)
        CHECK(wanted->is_default && trial->drawn->gift.state == GIFT_UNREAD);
    else
        CHECK(trial_is_held(trial, wanted->key, wanted->value) || is_held_back(trial, wanted->key));
}

/* An empty value is absent, unless a node's template may have given another. */
static bool comes_before_default(const struct trial *trial, const struct tag *tag)
{
    const char *given = known_gift(trial, tag->key);
    return *tag->value || (on_node(trial) && (trial->drawn->gift.state == GIFT_UNREAD || (given && *given)));
}

/* Ours counts too once it has the template's value, if its release is held back or there is no marker to leave. */
static bool is_anothers(const struct trial *trial, const struct tag *tag)
{
    return !trial_owns(trial, tag) || trial_has_twin(trial, tag->key) ||
           (str_eq(tag->value, due_back(trial, tag->key)) &&
            (is_held_back(trial, tag->key) || !trial_lists(trial, tag->key)));
}

/* Each desired tag is in place, is a default that gives way, or is skipped for a reason that is true. */
static void check_desired_at_rest(const struct trial *trial, const struct plan *plan)
{
    VEC_EACH (wanted, &trial->desired.tags) {
        const struct tag *tag = tagset_find(&trial->tags, wanted->key);
        const struct change *skip = find_skip(plan, wanted->key);
        if (tag && str_eq(tag->value, wanted->value) && tag->launch == should_launch(trial, wanted))
            CHECK(!skip);
        else if (skip)
            check_skip(trial, plan, wanted, skip->skipped);
        else
            CHECK(wanted->is_default && tag && comes_before_default(trial, tag) && !str_eq(tag->value, wanted->value) &&
                  is_anothers(trial, tag));
    }
}

static bool has_cause_to_stay(const struct trial *trial, const char *key)
{
    return desired_find(&trial->desired, key) || trial_is_held(trial, key, NULL) || is_held_back(trial, key) ||
           waits_for_template(trial, key) || is_unread_hint(trial, key) || trial->drawn->goal == GOAL_UPSERT ||
           (trial->drawn->goal == GOAL_SYNC && key_is_protected(&trial->protection, key));
}

/* Nothing stale is left without cause, and the marker lists only what is there. */
static void check_owned_at_rest(const struct trial *trial)
{
    const struct marker *marker = &trial->markers[OWNER_MAIN];
    const struct tag *marker_tag = tagset_find(&trial->tags, CASE_MARKER);
    size_t halves = 0;
    bool launches = false;
    VEC_EACH (tag, &trial->tags) {
        if (!trial_lists(trial, tag->key))
            continue;
        halves += has_twin_in(&trial->tags, tag->key) ? 1 : 2;
        if (trial_has_twin(trial, tag->key))
            continue;
        CHECK(trial_owns(trial, tag) && trial->drawn->goal != GOAL_RELEASE && has_cause_to_stay(trial, tag->key));
        launches |= tag->launch;
        if (marker->form != MARKER_CURRENT)
            continue;
        if (on_asg(trial))
            CHECK(tag->launch == (marker_list_of(marker, marker_hash(tag->key)) == LIST_COVERING));
        const struct desired_tag *wanted = desired_find(&trial->desired, tag->key);
        if (wanted && str_eq(wanted->value, tag->value) && wanted->launch == tag->launch)
            CHECK(trial_vouches(trial, tag->key) || !has_own_check(trial, tag->key));
    }
    CHECK(2 * marker_count(marker) == halves && !marker_tag == (halves == 0));

    /* The marker travels with our launch tags wherever a new instance is known to have room for it. */
    if (marker_tag && launches && trial->drawn->gift.state != GIFT_UNREAD)
        CHECK(marker_tag->launch ? marker->form == MARKER_CURRENT : slots_at_launch(trial, &trial->tags) >= TAG_LIMIT);
}

/* What `plan` prints is what `apply` does. */
static void check_foretold(const struct trial *trial, const struct plan *first)
{
    CLEANUP(tagset_done) struct tagset foretold = {0};
    copy_tags(&trial->drawn->in_place, &foretold);
    struct marker marker = marker_parse(first->marker_differs ? first->marker : tagset_value(&foretold, CASE_MARKER));
    CLEANUP(strvec_done) struct strvec released = {0};
    VEC_EACH (change, &first->changes) {
        if (change->action == ACTION_REMOVE)
            tagset_remove(&foretold, change->key);
        else if (change->action == ACTION_RELEASE)
            strvec_add(&released, change->key);
        else
            tagset_put(&foretold, change->key, change->new->value, change->new->launch);
    }
    VEC_EACH (tag, &foretold) {
        struct key_hash hash = marker_hash(tag->key);
        enum marker_list list = strvec_contains(&released, tag->key) ? LIST_NONE : marker_list_of(&marker, hash);
        CHECK(marker_list_of(&trial->markers[OWNER_MAIN], hash) == list || trial_has_twin(trial, tag->key));
    }

    const struct tag *at_rest = tagset_find(&trial->tags, CASE_MARKER);
    if (at_rest)
        tagset_put(&foretold, CASE_MARKER, at_rest->value, at_rest->launch);
    else
        tagset_remove(&foretold, CASE_MARKER);
    CHECK(tagset_equal(&foretold, &trial->tags));

    /* A plan counts the marker that carries a template's values back, although it then goes. */
    bool goes_after = !at_rest && *first->marker;
    CHECK(first->free_slots == TAG_LIMIT - tagset_slots_used(&foretold) - goes_after);
}

/* Had format 1 listed the same keys, an upgrade would write nothing for the marker's sake, but to an Auto Scaling
 * group. */
static void check_format_1_stays(const struct trial *trial)
{
    if (on_asg(trial) || !tagset_find(&trial->tags, CASE_MARKER))
        return;
    CLEANUP(tagset_done) struct tagset tags = {0};
    copy_tags(&trial->tags, &tags);
    struct key_hash hashes[2 * TAG_LIMIT];
    size_t count = 0;
    VEC_EACH (tag, &tags)
        if (trial_lists(trial, tag->key))
            hashes[count++] = marker_hash(tag->key);
    char value[MARKER_VALUE_SIZE];
    format_1_of(hashes, count, value);
    tagset_put(&tags, CASE_MARKER, value, false);

    CLEANUP(plan_done) struct plan plan;
    trial_plan(trial, &tags, &plan);

    /* On a node it does not say which tags we added, so one may be due back to the template. */
    CHECK(plan_is_empty(&plan) || (on_node(trial) && plan.changes.len > 0 && plan.uses_gift));
}

static char *describe_plan(const struct planning_case *drawn)
{
    TRIAL trial = {.drawn = drawn, .protection = planning_case_protection(drawn)};
    planning_case_desire(drawn, &trial.desired);
    CLEANUP(plan_done) struct plan plan;
    trial_plan(&trial, &drawn->in_place, &plan);

    struct buf out = {0};
    buf_printf(&out, "%s %d;", plan.marker, plan.marker_differs);
    VEC_EACH (change, &plan.changes)
        buf_printf(&out, "%d %s=%s;", change->action, change->key, change->new ? change->new->value : "");
    VEC_EACH (change, &plan.skipped)
        buf_printf(&out, "%d %s;", change->skipped, change->key);
    VEC_EACH (tag, &trial.desired.skipped)
        buf_printf(&out, "%d %s=%s;", tag->skipped, tag->key, tag->value);
    return buf_take(&out);
}

static void check_writes(struct choices *choices, struct trial *trial)
{
    CLEANUP(plan_done) struct plan first, last = {0};
    trial_plan(trial, &trial->drawn->in_place, &first);
    bool has_newer_marker = false;
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++)
        has_newer_marker |= trial->markers[owner].form == MARKER_NEWER;
    CHECK(first.read_only == has_newer_marker);
    if (first.read_only) {
        CHECK(plan_is_empty(&first));
        return;
    }

    write_all(choices, trial);
    trial_plan(trial, &trial->tags, &last);
    if (!trial->proof_moved)
        check_foretold(trial, &first);
    check_desired_at_rest(trial, &last);
    check_owned_at_rest(trial);
    check_format_1_stays(trial);
}

void planning_check_laws(struct choices *choices, struct planning_case *drawn)
{
    AUTO_FREE char *in_order = describe_plan(drawn);
    planning_case_shuffle(choices, drawn);
    AUTO_FREE char *shuffled = describe_plan(drawn);
    CHECK(str_eq(in_order, shuffled));

    TRIAL trial;
    trial_start(&trial, drawn);
    check_writes(choices, &trial);
}
