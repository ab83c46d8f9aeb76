/* The laws are stated over the calls and the tags that they leave, and not over how the planner chose them. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/step.h"
#include "support/check.h"
#include "support/planning_case.h"

#define MOST_CALLS 300

struct trial {
    const struct planning_case *drawn;
    struct protection protection;
    struct desired desired;
    struct tagset tags; /* as the calls so far have left them */
    struct strvec ours; /* the keys that were ours at first, and those that we have since had a right to take */
};

static void copy_tags(const struct tagset *from, struct tagset *to)
{
    VEC_EACH (tag, from)
        tagset_put(to, tag->key, tag->value, tag->launch)->remembered = tag->remembered;
}

static void make_plan(const struct trial *trial, const struct tagset *tags, struct plan *plan)
{
    const struct planning_case *drawn = trial->drawn;
    plan_make(&(struct plan_input){CASE_OWNER, &trial->desired, tags, &trial->protection, drawn->on_conflict,
                                   drawn->goal, &drawn->holds, .inherited = &drawn->inherited},
              plan);
}

static bool lists(const struct tagset *tags, const char *marker, const char *key)
{
    const char *value = tagset_value(tags, marker);
    return value && marker_lists(value, marker_hash(key));
}

static bool is_rivals(const struct tagset *tags, const char *key)
{
    return lists(tags, CASE_EARLIER_MARKER, key) ||
           (lists(tags, CASE_LATER_MARKER, key) && !lists(tags, CASE_MARKER, key));
}

static bool is_owned(const struct trial *trial, const struct tag *tag)
{
    return (tag->remembered || lists(&trial->tags, CASE_MARKER, tag->key)) && !is_rivals(&trial->tags, tag->key) &&
           !key_is_reserved(&trial->protection, tag->key);
}

static bool are_twins(const char *key, const char *other)
{
    if (!str_after(key, "twin-") || !str_after(other, "twin-") || str_eq(key, other))
        return false;
    return key_hash_compare((struct key_hash[]){marker_hash(key)}, (struct key_hash[]){marker_hash(other)}) == 0;
}

static bool has_twin_in(const struct tagset *tags, const char *key)
{
    VEC_EACH (tag, tags)
        if (are_twins(key, tag->key))
            return true;
    return false;
}

static bool has_twin(const struct trial *trial, const char *key)
{
    VEC_EACH (tag, &trial->desired.tags)
        if (are_twins(key, tag->key))
            return true;
    return has_twin_in(&trial->drawn->in_place, key);
}

static bool is_held(const struct trial *trial, const char *key, const char *value)
{
    VEC_EACH (hold, &trial->drawn->holds)
        if (str_eq(hold->key, key) && str_eq(hold->value, value))
            return true;
    return false;
}

static bool may_take(const struct trial *trial, const char *key)
{
    const struct tag *tag = tagset_find(&trial->tags, key);
    const struct desired_tag *wanted = desired_find(&trial->desired, key);
    enum on_conflict rule = trial->drawn->on_conflict;
    if (is_rivals(&trial->tags, key) || key_is_protected(&trial->protection, key))
        return false;
    return !tag || strvec_contains(&trial->ours, key) || tagset_find(&trial->drawn->inherited, key) ||
           (wanted && (rule == CONFLICT_OVERWRITE || (rule == CONFLICT_ADOPT && str_eq(tag->value, wanted->value))));
}

static void check_removal(const struct trial *trial, const char *key)
{
    CHECK(trial->drawn->goal == GOAL_SYNC || trial->drawn->goal == GOAL_PURGE);
    CHECK(tagset_find(&trial->tags, key) && may_take(trial, key) && !is_held(trial, key, NULL));
    CHECK(!has_twin_in(&trial->tags, key));
    /* A tag that is wanted goes only to make room, and only if it is ours already. */
    if (desired_find(&trial->desired, key))
        CHECK(is_owned(trial, tagset_find(&trial->tags, key)));
}

static void check_setting(const struct trial *trial, const struct tag *tag)
{
    const struct desired_tag *wanted = desired_find(&trial->desired, tag->key);
    const struct tag *old = tagset_find(&trial->tags, tag->key);
    CHECK(wanted && str_eq(wanted->value, tag->value) && wanted->launch == tag->launch);
    CHECK(!old || !str_eq(old->value, tag->value) || old->launch != tag->launch);
    CHECK(may_take(trial, tag->key) && !is_held(trial, tag->key, tag->value));
    CHECK(lists(&trial->tags, CASE_MARKER, tag->key));
}

static bool may_give_up(const struct trial *trial, const char *key)
{
    return trial->drawn->goal == GOAL_RELEASE || has_twin(trial, key) ||
           (trial->drawn->goal == GOAL_PURGE && key_is_protected(&trial->protection, key));
}

/* A new marker claims nothing of another's, and leaves no orphan. `value` is empty if the marker goes. */
static void check_marker(struct trial *trial, const char *value)
{
    VEC_EACH (tag, &trial->tags) {
        if (!marker_lists(value, marker_hash(tag->key))) {
            CHECK(!is_owned(trial, tag) || may_give_up(trial, tag->key));
        } else if (is_owned(trial, tag) || may_take(trial, tag->key)) {
            strvec_add(&trial->ours, tag->key);
        } else {
            /* The marker cannot help listing a twin, which check_removal and check_setting then guard. */
            CHECK(has_twin(trial, tag->key) && !desired_find(&trial->desired, tag->key));
        }
    }
}

/* Tag by tag, so that a call which AWS applies in part is covered too. */
static void carry_out(struct trial *trial, const struct step *step)
{
    CHECK(step->tag_count > 0 && step->tag_count <= TAGS_PER_CALL);
    size_t allowed = tagset_slots_used(&trial->tags) > TAG_LIMIT ? tagset_slots_used(&trial->tags) : TAG_LIMIT;
    for (size_t i = 0; i < step->tag_count; i++) {
        const struct tag *tag = &step->tags[i];
        CHECK(tag_text_is_valid(tag->key, TAG_KEY_LIMIT) && tag_text_is_valid(tag->value, TAG_VALUE_LIMIT));
        CHECK(str_eq(tag->key, CASE_MARKER) == (i == 0 && step->has_marker));
        if (i == 0 && step->has_marker) {
            CHECK(!tag->launch && (step->deletes ? step->tag_count == 1 : marker_form(tag->value) == MARKER_VALID));
            check_marker(trial, tag->value);
        } else if (step->deletes) {
            check_removal(trial, tag->key);
        } else {
            check_setting(trial, tag);
            strvec_add(&trial->ours, tag->key);
        }
        if (step->deletes)
            tagset_remove(&trial->tags, tag->key);
        else
            tagset_put(&trial->tags, tag->key, tag->value, tag->launch);
        CHECK(tagset_slots_used(&trial->tags) <= allowed);
    }
}

static void write_all(struct choices *choices, struct trial *trial)
{
    bool has_set = false;
    for (size_t calls = 0;; calls++) {
        CHECK(calls < MOST_CALLS);
        CLEANUP(plan_done) struct plan plan;
        make_plan(trial, &trial->tags, &plan);
        struct step_limits limits = {.tags = choose(choices, 4) ? 0 : choose(choices, 30)};
        limits.marker_alone = calls < 4 && choose(choices, 4) == 0;
        struct step step;
        if (!step_next(&plan, limits, &step)) {
            CHECK(plan_is_empty(&plan));
            return;
        }
        CHECK(!limits.tags || step.tag_count - step.has_marker <= limits.tags);
        CHECK(!limits.marker_alone || step.deletes || (step.has_marker && step.tag_count == 1));
        CHECK(!(has_set && step.deletes));
        has_set = !step.deletes;

        /* The step borrows from the tags, which are about to change. */
        CLEANUP(tagset_done) struct tagset before = TAKE(trial->tags);
        copy_tags(&before, &trial->tags);
        carry_out(trial, &step);
        /* With the marker written, the process may as well be a new one. */
        VEC_EACH (tag, &trial->tags)
            tag->remembered &= !step.has_marker;
    }
}

static const struct change *find_skip(const struct plan *plan, const char *key)
{
    VEC_EACH (change, &plan->skipped)
        if (str_eq(change->key, key))
            return change;
    return NULL;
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
            CHECK(!is_owned(trial, tag) || has_twin(trial, tag->key) || is_held(trial, tag->key, NULL) ||
                  find_skip(plan, tag->key));
    }
}

/* Each desired tag is in place, or is skipped for a reason that is true. */
static void check_desired_at_rest(const struct trial *trial, const struct plan *plan)
{
    VEC_EACH (wanted, &trial->desired.tags) {
        const struct tag *tag = tagset_find(&trial->tags, wanted->key);
        const struct change *skip = find_skip(plan, wanted->key);
        CHECK(!skip == (tag && str_eq(tag->value, wanted->value) && tag->launch == wanted->launch));
        if (!skip)
            continue;
        if (skip->skipped == SKIP_NO_ROOM)
            check_no_room(trial, plan, wanted);
        else if (skip->skipped == SKIP_CONFLICT)
            CHECK(!may_take(trial, wanted->key) || has_twin(trial, wanted->key));
        else
            CHECK(is_held(trial, wanted->key, wanted->value));
    }
}

/* Nothing stale is left without cause, and the marker lists only what is there. */
static void check_owned_at_rest(const struct trial *trial)
{
    struct key_hash listed[2 * TAG_LIMIT];
    size_t count = 0;
    VEC_EACH (tag, &trial->tags) {
        if (!lists(&trial->tags, CASE_MARKER, tag->key) || has_twin(trial, tag->key))
            continue;
        CHECK(is_owned(trial, tag) && trial->drawn->goal != GOAL_RELEASE);
        CHECK(desired_find(&trial->desired, tag->key) || is_held(trial, tag->key, NULL) ||
              trial->drawn->goal == GOAL_UPSERT ||
              (trial->drawn->goal == GOAL_SYNC && key_is_protected(&trial->protection, tag->key)));
    }
    VEC_EACH (tag, &trial->tags)
        if (lists(&trial->tags, CASE_MARKER, tag->key))
            listed[count++] = marker_hash(tag->key);

    char expected[MARKER_VALUE_SIZE];
    marker_format(listed, count, expected);
    CHECK(str_eq(tagset_value(&trial->tags, CASE_MARKER), count > 0 ? expected : NULL));
}

/* What `plan` prints is what `apply` does. */
static void check_foretold(const struct trial *trial, const struct plan *first)
{
    CLEANUP(tagset_done) struct tagset foretold = {0};
    copy_tags(&trial->drawn->in_place, &foretold);
    VEC_EACH (change, &first->changes) {
        if (change->action == ACTION_REMOVE)
            tagset_remove(&foretold, change->key);
        else if (change->action != ACTION_RELEASE)
            tagset_put(&foretold, change->key, change->new->value, change->new->launch);
    }
    if (first->marker_differs && *first->marker)
        tagset_put(&foretold, CASE_MARKER, first->marker, false);
    else if (first->marker_differs)
        tagset_remove(&foretold, CASE_MARKER);
    CHECK(tagset_equal(&foretold, &trial->tags));
    CHECK(first->free_slots == TAG_LIMIT - tagset_slots_used(&foretold));
}

static char *describe_plan(const struct planning_case *drawn)
{
    struct trial trial = {.drawn = drawn, .protection = planning_case_protection(drawn)};
    planning_case_desire(drawn, &trial.desired);
    CLEANUP(plan_done) struct plan plan;
    make_plan(&trial, &drawn->in_place, &plan);

    struct buf out = {0};
    buf_printf(&out, "%s %d;", plan.marker, plan.marker_differs);
    VEC_EACH (change, &plan.changes)
        buf_printf(&out, "%d %s=%s;", change->action, change->key, change->new ? change->new->value : "");
    VEC_EACH (change, &plan.skipped)
        buf_printf(&out, "%d %s;", change->skipped, change->key);
    VEC_EACH (tag, &trial.desired.skipped)
        buf_printf(&out, "%d %s=%s;", tag->skipped, tag->key, tag->value);
    desired_done(&trial.desired);
    return buf_take(&out);
}

static bool has_newer_marker(const struct tagset *tags)
{
    VEC_EACH (tag, tags)
        if (str_after(tag->key, MARKER_KEY_PREFIX) && marker_form(tag->value) == MARKER_NEWER)
            return true;
    return false;
}

static void check_writes(struct choices *choices, struct trial *trial)
{
    CLEANUP(plan_done) struct plan first, last = {0};
    make_plan(trial, &trial->drawn->in_place, &first);
    CHECK(first.read_only == has_newer_marker(&trial->tags));
    if (first.read_only) {
        CHECK(plan_is_empty(&first));
        return;
    }
    VEC_EACH (tag, &trial->tags)
        if (is_owned(trial, tag))
            strvec_add(&trial->ours, tag->key);

    write_all(choices, trial);
    make_plan(trial, &trial->tags, &last);
    check_foretold(trial, &first);
    check_desired_at_rest(trial, &last);
    check_owned_at_rest(trial);
}

void planning_check_laws(struct choices *choices, struct planning_case *drawn)
{
    AUTO_FREE char *in_order = describe_plan(drawn);
    planning_case_shuffle(choices, drawn);
    AUTO_FREE char *shuffled = describe_plan(drawn);
    CHECK(str_eq(in_order, shuffled));

    struct trial trial = {.drawn = drawn, .protection = planning_case_protection(drawn)};
    planning_case_desire(drawn, &trial.desired);
    copy_tags(&drawn->in_place, &trial.tags);
    check_writes(choices, &trial);
    desired_done(&trial.desired);
    tagset_done(&trial.tags);
    strvec_done(&trial.ours);
}
