/* The planner and the order of its writes, by example. test_core_properties.c has the laws. */
#include "ekstagd/base/pair.h"
#include "ekstagd/core/step.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TWIN "twin-20358"
#define OTHER_TWIN "twin-31862"
#define HOLDS(...) .holds = {__VA_ARGS__}
#define PLANNED CLEANUP(planned_done) struct planned

/* Tags are written as in tag_text.h. A marker is given by the keys that it lists: "a b". */
struct example {
    const char *desired, *first, *last; /* labels, extra tags and cluster tags */
    const char *in_place, *inherited;
    const char *ours, *earlier, *later; /* the markers of "me", "abe" and "zoe" */
    unsigned foreign, numbered;         /* how many further tags are in place, and are desired */
    enum on_conflict on_conflict;
    enum plan_goal goal;
    struct hold holds[2];
    enum skip_reason losses_wait;
};

struct planned {
    struct tagset in_place;
    struct desired desired;
    struct plan plan;
};

static void planned_done(struct planned *planned)
{
    tagset_done(&planned->in_place);
    desired_done(&planned->desired);
    plan_done(&planned->plan);
}

static void format_marker(const char *keys, char value[MARKER_VALUE_SIZE])
{
    struct key_hash hashes[MARKER_HASH_LIMIT];
    size_t count = 0;
    AUTO_FREE char *copy = xstrdup(keys);
    for (char *rest = copy, *key; (key = strtok_r(rest, " ", &rest));)
        hashes[count++] = marker_hash(key);
    marker_format(hashes, count, value);
}

static void put_marker(struct tagset *tags, const char *key, const char *keys)
{
    char value[MARKER_VALUE_SIZE];
    if (keys) {
        format_marker(keys, value);
        tagset_put(tags, key, value, false);
    }
}

static int compare_desired(const void *left, const void *right)
{
    return strcmp(((const struct desired_tag *)left)->key, ((const struct desired_tag *)right)->key);
}

static void desire(struct desired *desired, enum source source, const char *text, unsigned numbered)
{
    TAGS tags = tags_from_text(text ? text : "");
    tags_add_numbered(&tags, "n", numbered);
    VEC_EACH (tag, &tags) {
        struct desired_tag *copy = VEC_PUSH(&desired->tags);
        *copy = (struct desired_tag){.source = source, .launch = tag->launch};
        copy->key = pair_get(tag->key, tag->value, &copy->value);
    }
    VEC_SORT(&desired->tags, compare_desired);
}

static struct planned plan_example(struct example example)
{
    struct planned planned = {.in_place = tags_from_text(example.in_place ? example.in_place : "")};
    tags_add_numbered(&planned.in_place, "foreign", example.foreign);
    put_marker(&planned.in_place, "ekstagd:owner:me", example.ours);
    put_marker(&planned.in_place, "ekstagd:owner:abe", example.earlier);
    put_marker(&planned.in_place, "ekstagd:owner:zoe", example.later);
    desire(&planned.desired, SOURCE_EXTRA_TAGS, example.first, 0);
    desire(&planned.desired, SOURCE_LABELS, example.desired, example.numbered);
    desire(&planned.desired, SOURCE_CLUSTER_TAGS, example.last, 0);

    TAGS inherited = tags_from_text(example.inherited ? example.inherited : "");
    struct holds holds = {.items = example.holds, .len = example.holds[1].key ? 2 : 1};
    struct strvec globs = {.items = (char *[]){"pin*"}, .len = 1};
    plan_make(&(struct plan_input){"me", &planned.desired, &planned.in_place,
                                   &(struct protection){&globs, .cluster = "prod"}, example.on_conflict, example.goal,
                                   example.holds[0].key ? &holds : NULL, example.inherited ? &inherited : NULL,
                                   .losses_wait = example.losses_wait},
              &planned.plan);
    return planned;
}

/* `outcome` has each change, and then each skip. `marker` is NULL if it is not written, and "" if it is removed. */
static void expect_at(int line, const char *outcome, const char *marker, struct example example)
{
    PLANNED planned = plan_example(example);
    const struct plan *plan = &planned.plan;
    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (change, &plan->changes)
        tag_to_text(&text, change->key, action_name(change->action), false);
    VEC_EACH (change, &plan->skipped)
        tag_to_text(&text, change->key, skip_reason_name(change->skipped), false);
    _assert_string_equal(buf_str(&text), outcome, __FILE__, line);

    char value[MARKER_VALUE_SIZE] = "";
    if (marker && *marker)
        format_marker(marker, value);
    _assert_string_equal(plan->marker_differs ? plan->marker : "same", marker ? value : "same", __FILE__, line);
}

#define EXPECT(outcome, marker, ...) expect_at(__LINE__, outcome, marker, (struct example){__VA_ARGS__})

static void with_nothing_desired_or_owned_nothing_is_written(UNUSED void **state)
{
    EXPECT("", NULL, .in_place = "");
    EXPECT("", NULL, .in_place = "a=1", .on_conflict = CONFLICT_OVERWRITE);
}

static void owned_tags_follow_the_desired_set(UNUSED void **state)
{
    EXPECT("a=add", "a", .desired = "a=1");
    EXPECT("", NULL, .desired = "a=1", .in_place = "a=1 b=1", .ours = "a");
    EXPECT("a=update", NULL, .desired = "a=2", .in_place = "a=1", .ours = "a");
    EXPECT("a=update", NULL, .desired = "a=1", .in_place = "a=1!", .ours = "a");
    EXPECT("a=add", NULL, .desired = "a=1", .ours = "a");
    EXPECT("a=remove b=add", "b", .desired = "b=1", .in_place = "a=1 c=1", .ours = "a");
    EXPECT("a=remove", "", .in_place = "a=1 b=1", .ours = "a");
}

static void the_marker_is_kept_true(UNUSED void **state)
{
    EXPECT("", "a", .desired = "a=1", .in_place = "a=1", .ours = "a gone");
    EXPECT("", "", .ours = "gone");
    EXPECT("b=remove", "a", .desired = "a=1", .in_place = "a=1* b=1*");
    EXPECT("", "team", .desired = "team=1", .in_place = "team=1 ekstagd:owner:me=1:yosi0!");
}

static void a_malformed_marker_owns_nothing(UNUSED void **state)
{
    EXPECT("", "", .in_place = "team=1 ekstagd:owner:me=1:yosi0?");
    EXPECT("a=add team=conflict", "a", .desired = "a=1 team=2", .in_place = "team=1 ekstagd:owner:me=1:yosi0?");
    EXPECT("team=add", "team", .desired = "team=1", .in_place = "ekstagd:owner:abe=1:yosi0?");
}

static void a_newer_marker_of_any_owner_stops_all_writes(UNUSED void **state)
{
    EXPECT("", NULL, .desired = "a=1", .in_place = "b=1* ekstagd:owner:me=2:");
    EXPECT("", NULL, .in_place = "b=1 ekstagd:owner:zoe=2:", .ours = "b", .goal = GOAL_PURGE);
}

static void on_conflict_decides_about_tags_that_are_nobodys(UNUSED void **state)
{
#define CLASH .desired = "equal=1 flag=1! value=2", .in_place = "equal=1 flag=1 value=1"
    EXPECT("flag=conflict value=conflict", NULL, CLASH);
    EXPECT("equal=adopt flag=update value=conflict", "equal flag", CLASH, .on_conflict = CONFLICT_ADOPT);
    EXPECT("equal=adopt flag=update value=update", "equal flag value", CLASH, .on_conflict = CONFLICT_OVERWRITE);
}

static void a_rivals_key_is_never_touched(UNUSED void **state)
{
    EXPECT("a=conflict b=conflict", NULL, .desired = "a=2 b=1 c=1", .in_place = "a=1* c=1 d=1*", .later = "a b c d",
           .on_conflict = CONFLICT_OVERWRITE);
    EXPECT("a=conflict", "", .desired = "a=2", .in_place = "a=1 b=1", .ours = "a b", .earlier = "a b");
    EXPECT("a=update", NULL, .desired = "a=2", .in_place = "a=1", .ours = "a", .later = "a");
}

static void no_marker_makes_a_reserved_key_ours(UNUSED void **state)
{
    EXPECT("", "", .in_place = "aws:a=1 eks:a=1* ekstagd:pause=no", .ours = "aws:a eks:a ekstagd:pause");
    EXPECT("", "", .ours = "ekstagd:owner:me ekstagd:owner:zoe", .later = "a");
}

static void a_protected_key_stays_and_only_a_purge_gives_it_up(UNUSED void **state)
{
    EXPECT("", NULL, .in_place = "pin=1", .ours = "pin");
    EXPECT("a=remove pin=release", "", .in_place = "a=1 pin=1", .ours = "a pin", .goal = GOAL_PURGE);
}

static void upsert_and_release_remove_no_tag(UNUSED void **state)
{
    EXPECT("b=add", "a b", .desired = "b=1", .in_place = "a=1", .ours = "a", .goal = GOAL_UPSERT);
    EXPECT("a=release", "", .desired = "b=1", .in_place = "a=1", .ours = "a", .goal = GOAL_RELEASE);
}

static void a_hold_stops_losses_and_nothing_else(UNUSED void **state)
{
    EXPECT("add=add flag=update own=update same=adopt gone=held theirs=held", "add flag gone own same",
           .desired = "add=1 flag=1! own=2 same=1 theirs=2", .in_place = "flag=1 gone=1 own=1 same=1 theirs=1",
           .ours = "gone own", .on_conflict = CONFLICT_OVERWRITE, .losses_wait = SKIP_HELD);
    EXPECT("a=update b=held", "a", .desired = "a=2", .in_place = "a=1 b=1", .inherited = "a=1 b=1",
           .losses_wait = SKIP_HELD);
    EXPECT("a=no_room", NULL, .first = "a=1", .last = "z=1", .in_place = "z=1", .ours = "z", .foreign = 48,
           .losses_wait = SKIP_HELD);
}

static void inherited_tags_are_claimed_whatever_on_conflict_says(UNUSED void **state)
{
    EXPECT("a=adopt b=update c=remove d=conflict", "a b", .desired = "a=1 b=2 d=2", .in_place = "a=1 b=1 c=1 d=1 pin=1",
           .inherited = "a=1 b=1 c=1 pin=1");
}

static void a_hold_stops_just_the_change_that_it_names(UNUSED void **state)
{
    EXPECT("b=add a=refused", "b", .desired = "a=1 b=1", .ours = "a b", HOLDS({"a", "1", SKIP_REFUSED}));
    EXPECT("a=add", "a", .desired = "a=2", HOLDS({"a", "1", SKIP_REFUSED}, {"a", NULL, SKIP_REFUSED}));
    EXPECT("a=contested", NULL, .desired = "a=1", .in_place = "a=2", .ours = "a", HOLDS({"a", "1", SKIP_CONTESTED}));
    EXPECT("", NULL, .desired = "a=1", .in_place = "a=1", .ours = "a", HOLDS({"a", "1", SKIP_CONTESTED}));
    EXPECT("a=refused", NULL, .in_place = "a=1", .ours = "a", HOLDS({"a", NULL, SKIP_REFUSED}));
}

static void of_two_keys_with_one_hash_neither_is_removed(UNUSED void **state)
{
    EXPECT("", "", .in_place = TWIN "=1 " OTHER_TWIN "=1", .ours = TWIN);
    EXPECT("", NULL, .desired = TWIN "=1", .in_place = TWIN "=1 " OTHER_TWIN "=1", .ours = TWIN);
    EXPECT(TWIN "=add", TWIN, .desired = TWIN "=1", .in_place = OTHER_TWIN "=1");
    EXPECT("a=no_room", NULL, .first = "a=1", .desired = TWIN "=1", .in_place = TWIN "=1 " OTHER_TWIN "=1",
           .ours = TWIN, .foreign = 47);
}

static void two_desired_keys_share_a_hash_unless_one_may_be_foreign(UNUSED void **state)
{
#define BOTH .desired = TWIN "=1 " OTHER_TWIN "=1"
    EXPECT(TWIN "=add " OTHER_TWIN "=add", TWIN, BOTH);
    EXPECT(OTHER_TWIN "=add", NULL, BOTH, .in_place = TWIN "=1", .ours = TWIN);
    EXPECT(OTHER_TWIN "=conflict", NULL, BOTH, .in_place = TWIN "=1");
    EXPECT(OTHER_TWIN "=conflict", "", BOTH, .in_place = TWIN "=1 " OTHER_TWIN "=2", .ours = TWIN);
}

static void later_sources_and_then_later_keys_are_left_out(UNUSED void **state)
{
#define FOUR .first = "z=1", .desired = "b=1 c=1", .last = "a=1", .in_place = "aws:free=1"
    EXPECT("a=add b=add c=add z=add", "a b c z", FOUR, .foreign = 45);
    EXPECT("b=add c=add z=add a=no_room", "b c z", FOUR, .foreign = 46);
    EXPECT("b=add z=add a=no_room c=no_room", "b z", FOUR, .foreign = 47);
    EXPECT("z=add a=no_room b=no_room c=no_room", "z", FOUR, .foreign = 47, .later = "x");
    EXPECT("a=no_room b=no_room c=no_room z=no_room", NULL, FOUR, .foreign = 49);
}

static void only_an_owned_tag_yields_its_room(UNUSED void **state)
{
#define FULL .first = "a=1", .last = "b=1", .in_place = "b=1", .foreign = 48
    EXPECT("a=add b=remove b=no_room", "a", FULL, .ours = "b");
    EXPECT("a=no_room", NULL, FULL, .ours = "b", .goal = GOAL_UPSERT);
    EXPECT("a=no_room", NULL, FULL, .ours = "b", HOLDS({"b", NULL, SKIP_REFUSED}));
    EXPECT("a=no_room", NULL, FULL, .on_conflict = CONFLICT_ADOPT);
    EXPECT("b=adopt a=no_room", "b", FULL, .on_conflict = CONFLICT_ADOPT, .goal = GOAL_UPSERT);
    EXPECT("a=add b=remove", "a", .desired = "a=1", .in_place = "b=1", .ours = "b", .foreign = 48);
}

/* "b" yields to "a". While it waits for room, "c" must stay unclaimed, or it would be the next to yield. */
static void a_plan_foresees_that_an_evicted_tag_stops_asking_for_room(UNUSED void **state)
{
#define CROWDED                                                                                                        \
    .first = "a=1", .desired = "b=1", .last = "c=2", .in_place = "b=1 c=1", .ours = "b", .foreign = 46,                \
    .on_conflict = CONFLICT_OVERWRITE
    EXPECT("a=add b=remove b=no_room c=no_room", "a", CROWDED, .later = "x");
    EXPECT("a=add b=remove c=update b=no_room", "a c", CROWDED, .later = "b");
    EXPECT("a=add b=remove c=update b=no_room", "a c", CROWDED, .later = "x", HOLDS({"b", "1", SKIP_REFUSED}));
}

static void where_the_marker_has_no_room_nothing_is_written(UNUSED void **state)
{
    EXPECT("a=no_room", NULL, .desired = "a=2", .in_place = "a=1", .foreign = 49, .on_conflict = CONFLICT_OVERWRITE);
    EXPECT("a=no_room", NULL, .desired = "a=2", .in_place = "a=1*", .foreign = 49, .goal = GOAL_UPSERT);
}

static void expect_call(const char *expected, size_t changes, struct step_limits limits, struct example example)
{
    PLANNED planned = plan_example(example);
    struct step step;
    assert_int_equal(step_next(&planned.plan, limits, &step), *expected != '\0');
    CLEANUP(buf_done) struct buf text = {0};
    buf_puts(&text, step.tag_count == 0 ? "" : step.deletes ? "delete" : "set");
    for (size_t i = 0; i < step.tag_count; i++)
        tag_to_text(&text, step.tags[i].key, step.deletes ? NULL : step.tags[i].value, step.tags[i].launch);
    assert_string_equal(text.data, expected);
    assert_int_equal(step.change_count, changes);
}

#define CALL(expected, changes, limits, ...) expect_call(expected, changes, limits, (struct example){__VA_ARGS__})
#define ANY ((struct step_limits){0})
#define ALONE ((struct step_limits){.marker_alone = true})

static void removals_come_first_then_the_marker_with_the_rest(UNUSED void **state)
{
    CALL("delete a", 1, ANY, .desired = "Name=1! team=2", .in_place = "a=1", .ours = "a");
    CALL("set ekstagd:owner:me=1:3NHVIyosi0 Name=1! team=2", 2, ANY, .desired = "Name=1! team=2", .ours = "a");
    CALL("set team=2", 1, ANY, .desired = "Name=1 team=2", .in_place = "Name=1", .ours = "Name team");
    CALL("", 0, ALONE, .desired = "team=2", .in_place = "team=2", .ours = "team");
}

static void the_marker_is_removed_last_and_alone(UNUSED void **state)
{
    CALL("delete a b", 2, ALONE, .in_place = "a=1 b=1", .ours = "a b");
    CALL("delete ekstagd:owner:me", 0, ANY, .ours = "a b");
}

static void an_adoption_writes_only_the_marker(UNUSED void **state)
{
    CALL("set ekstagd:owner:me=1:yosi0", 1, ANY, .desired = "team=1", .in_place = "team=1",
         .on_conflict = CONFLICT_ADOPT);
}

static void after_a_failure_calls_are_smaller(UNUSED void **state)
{
    CALL("set ekstagd:owner:me=1:yosi0", 0, ALONE, .desired = "team=1", .ours = "team");
    CALL("set ekstagd:owner:me=1:3NHVIyosi0 Name=1", 1, (struct step_limits){.tags = 1}, .desired = "Name=1 team=1");
    CALL("delete a", 1, (struct step_limits){.tags = 1}, .in_place = "a=1 b=1", .ours = "a b");
}

static void a_call_carries_25_tags_with_the_marker(UNUSED void **state)
{
    PLANNED planned = plan_example((struct example){.numbered = 40});
    assert_int_equal(planned.plan.free_slots, 9);
    for (size_t limit = 0; limit <= 50; limit += 25) {
        struct step step;
        assert_true(step_next(&planned.plan, (struct step_limits){.tags = limit}, &step));
        assert_true(step.has_marker);
        assert_int_equal(step.tag_count, 25);
        assert_string_equal(step.tags[24].key, "n23");
    }
}

static void one_call_serves_two_resources_only_if_it_does_the_same_to_both(UNUSED void **state)
{
    static const struct example distinct[] = {
        {.desired = "a=1"},
        {.desired = "a=1", .ours = "a"},
        {.desired = "b=1", .ours = "b"},
        {.desired = "a=2", .ours = "a"},
        {.desired = "a=1!", .ours = "a"},
        {.last = "a=1", .ours = "a"},
        {.desired = "a=1", .in_place = "a=2", .ours = "a"},
        {.desired = "a=1", .in_place = "a=3", .ours = "a"},
        {.in_place = "a=1", .ours = "a"},
        {.desired = "a=1 b=1", .in_place = "a=1* b=1*"},
        {.desired = "a=1 b=1", .in_place = "a=1* b=1", .on_conflict = CONFLICT_ADOPT},
        {.desired = "a=1 b=1", .in_place = "a=1 b=1*", .on_conflict = CONFLICT_ADOPT},
    };
    for (size_t i = 0; i < COUNT_OF(distinct); i++) {
        for (size_t k = 0; k < COUNT_OF(distinct); k++) {
            struct example other = distinct[k];
            other.foreign = 3;
            PLANNED left = plan_example(distinct[i]);
            PLANNED right = plan_example(other);
            struct step first, second;
            assert_true(step_next(&left.plan, ANY, &first) && step_next(&right.plan, ANY, &second));
            assert_int_equal(step_equal(&first, &second), i == k);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_nothing_desired_or_owned_nothing_is_written),
        cmocka_unit_test(owned_tags_follow_the_desired_set),
        cmocka_unit_test(the_marker_is_kept_true),
        cmocka_unit_test(a_malformed_marker_owns_nothing),
        cmocka_unit_test(a_newer_marker_of_any_owner_stops_all_writes),
        cmocka_unit_test(on_conflict_decides_about_tags_that_are_nobodys),
        cmocka_unit_test(a_rivals_key_is_never_touched),
        cmocka_unit_test(no_marker_makes_a_reserved_key_ours),
        cmocka_unit_test(a_protected_key_stays_and_only_a_purge_gives_it_up),
        cmocka_unit_test(upsert_and_release_remove_no_tag),
        cmocka_unit_test(a_hold_stops_losses_and_nothing_else),
        cmocka_unit_test(inherited_tags_are_claimed_whatever_on_conflict_says),
        cmocka_unit_test(a_hold_stops_just_the_change_that_it_names),
        cmocka_unit_test(of_two_keys_with_one_hash_neither_is_removed),
        cmocka_unit_test(two_desired_keys_share_a_hash_unless_one_may_be_foreign),
        cmocka_unit_test(later_sources_and_then_later_keys_are_left_out),
        cmocka_unit_test(only_an_owned_tag_yields_its_room),
        cmocka_unit_test(a_plan_foresees_that_an_evicted_tag_stops_asking_for_room),
        cmocka_unit_test(where_the_marker_has_no_room_nothing_is_written),
        cmocka_unit_test(removals_come_first_then_the_marker_with_the_rest),
        cmocka_unit_test(the_marker_is_removed_last_and_alone),
        cmocka_unit_test(an_adoption_writes_only_the_marker),
        cmocka_unit_test(after_a_failure_calls_are_smaller),
        cmocka_unit_test(a_call_carries_25_tags_with_the_marker),
        cmocka_unit_test(one_call_serves_two_resources_only_if_it_does_the_same_to_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
