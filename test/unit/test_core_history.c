/* Which change an undo goes back to. test_core_undo.c has the round trip. */
#include "ekstagd/core/history.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define THEIRS(text) ((struct tag_state){.value = (text)})
#define OURS(text) ((struct tag_state){.value = (text), .owned = true})
#define ABSENT ((struct tag_state){0})

static void expect_before(const char *expected, const struct past_change *changes, size_t count)
{
    const struct history_place place = {.resource = "asg"};
    CLEANUP(history_done) struct change_history history = {0};
    for (size_t i = 0; i < count; i++) {
        struct past_change change = changes[i];
        change.place = place;
        change.key = "k";
        history_add(&history, change);
    }
    history_sum_up(&history);
    const char *before = history_find(&history, &place)->reversals.items[0].before.value;
    assert_string_equal(before ? before : "absent", expected);
}

#define EXPECT_BEFORE(expected, ...)                                                                                   \
    expect_before(expected, (struct past_change[]){__VA_ARGS__}, COUNT_OF(((struct past_change[]){__VA_ARGS__})))

static void of_changes_at_one_time_the_first_is_the_one_that_no_other_leads_to(UNUSED void **state)
{
    EXPECT_BEFORE("a", {.before = OURS("b"), .after = OURS("c")}, {.before = OURS("a"), .after = OURS("b")});
    EXPECT_BEFORE("b", {.before = OURS("b"), .after = OURS("c")}, {.before = OURS("a"), .after = OURS("b"), .time = 1});
}

static void changes_that_go_in_a_circle_begin_where_they_were_read(UNUSED void **state)
{
    struct past_change repeats[20];
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        repeats[i] = (struct past_change){.before = OURS(i % 2 ? "a" : "b"), .after = OURS(i % 2 ? "b" : "a")};
    expect_before("b", repeats, COUNT_OF(repeats));
}

static void numbers_count_for_more_than_the_clock_within_one_run(UNUSED void **state)
{
    const struct past_change early = {.before = OURS("b"), .after = OURS("c"), .time = 1, .run = "x", .seq = 5};
    EXPECT_BEFORE("a", early, {.before = OURS("a"), .after = OURS("b"), .time = 2, .run = "x", .seq = 4});
    EXPECT_BEFORE("b", early, {.before = OURS("c"), .after = OURS("d"), .time = 2, .run = "y", .seq = 4});
    EXPECT_BEFORE("b", early, {.before = OURS("c"), .after = OURS("d"), .time = 2, .run = "x"});
}

static void an_unconfirmed_change_is_passed_over_only_if_the_next_found_someone_elses_value(UNUSED void **state)
{
    struct past_change unsure = {.before = THEIRS("a"), .after = OURS("x"), .is_unconfirmed = true};
    EXPECT_BEFORE("b", unsure, {.before = THEIRS("b"), .after = OURS("x"), .time = 1});
    EXPECT_BEFORE("a", unsure, {.before = THEIRS("x"), .after = OURS("y"), .time = 1});
    EXPECT_BEFORE("a", unsure, {.before = OURS("x"), .after = OURS("y"), .time = 1});
    EXPECT_BEFORE("a", unsure, {.before = ABSENT, .after = OURS("y"), .time = 1});
    unsure.before = OURS("a");
    EXPECT_BEFORE("a", unsure, {.before = THEIRS("b"), .after = OURS("x"), .time = 1});
}

static void a_disk_is_known_by_its_type_or_its_record(UNUSED void **state)
{
    const struct past_change changes[] = {
        {{.resource = "vol-1", .type = RESOURCE_VOLUME}, .key = "k"},
        {{.resource = "vol-2", .type = RESOURCE_PERSISTENT_VOLUME}, .key = "k", .is_on_former_disk = true},
        {{.resource = "vol-3", .type = RESOURCE_PERSISTENT_VOLUME}, .key = "k"},
    };
    CLEANUP(history_done) struct change_history history = {0};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        history_add(&history, changes[i]);
    history_sum_up(&history);
    assert_true(history_has_disk(&history, "vol-1") && history_has_disk(&history, "vol-2"));
    assert_false(history_has_disk(&history, "vol-3") || history_has_disk(&history, "vol-4"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_changes_at_one_time_the_first_is_the_one_that_no_other_leads_to),
        cmocka_unit_test(changes_that_go_in_a_circle_begin_where_they_were_read),
        cmocka_unit_test(numbers_count_for_more_than_the_clock_within_one_run),
        cmocka_unit_test(an_unconfirmed_change_is_passed_over_only_if_the_next_found_someone_elses_value),
        cmocka_unit_test(a_disk_is_known_by_its_type_or_its_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
