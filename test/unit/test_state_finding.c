#include "ekstagd/base/text.h"
#include "ekstagd/state/delays.h"
#include "ekstagd/state/finding.h"
#include "ekstagd/state/group_state.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static const struct tag old = {"team", "web", .launch = true};
static const struct desired_tag ml = {"team", "ml", .source = SOURCE_LABELS},
                                web = {"team", "web", .source = SOURCE_NONE};
static const struct finding on_instance = {.fields[FIELD_RESOURCE] = "i-1", .resource_type = RESOURCE_INSTANCE};
static const struct change update = {ACTION_UPDATE, .key = "team", .old = &old, .new = &ml};

static struct finding visited;
static struct buf logged;

static void expect_sentence(const char *expected, struct finding finding, size_t count)
{
    CLEANUP(buf_done) struct buf text = {0};
    finding_describe(&text, &finding, count);
    assert_string_equal(text.data, expected);
}

static void expect_change(const char *pending, const char *written, struct change change)
{
    change.key = "team";
    expect_sentence(pending, finding_of_change((struct finding){0}, FINDING_PENDING, &change), 1);
    expect_sentence(written, finding_of_change((struct finding){0}, FINDING_WRITTEN, &change), 1);
}

static void each_action_has_its_sentences(UNUSED void **state)
{
    expect_change("team=ml is missing", "team=ml", (struct change){ACTION_ADD, .new = &ml});
    expect_change("team is \"web\" and should be \"ml\"", "team=web -> ml", update);
    expect_change("team=web has the wrong launch flag", "team=web -> web",
                  (struct change){ACTION_UPDATE, .old = &old, .new = &web});
    expect_change("team=web is no longer wanted", "team=web", (struct change){ACTION_REMOVE, .old = &old});
    expect_change("team=web is not owned yet", "team=web", (struct change){ACTION_ADOPT, .old = &old});
    expect_change("team=web is still owned", "team=web", (struct change){ACTION_RELEASE, .old = &old});
    expect_change("team=ml is still owned", "team=ml", (struct change){ACTION_RELEASE, .new = &ml});
}

static void a_claim_keeps_its_value_and_a_release_sets_none(UNUSED void **state)
{
    struct finding claim = finding_of_change(on_instance, FINDING_WRITTEN, &(struct change){ACTION_ADOPT, .old = &old});
    assert_true(str_eq(claim.fields[FIELD_NEW], "web") && claim.launch && claim.old_launch);
    struct finding release =
        finding_of_change(on_instance, FINDING_WRITTEN, &(struct change){ACTION_RELEASE, .new = &ml});
    assert_true(str_eq(release.fields[FIELD_OLD], "ml") && !release.fields[FIELD_NEW]);
    assert_string_equal(finding_of_change(on_instance, FINDING_WRITTEN, &update).fields[FIELD_SOURCE], "labels");
    assert_null(finding_of_change(on_instance, FINDING_WRITTEN, &(struct change){.new = &web}).fields[FIELD_SOURCE]);
}

static void a_skip_gives_its_reason_and_a_refusal_also_what_aws_said(UNUSED void **state)
{
    struct change change = update;
    change.skipped = SKIP_CONFLICT;
    struct finding skip = finding_of_change(on_instance, FINDING_SKIPPED, &change);
    assert_string_equal(skip.fields[FIELD_REASON], "conflict");
    assert_string_equal(finding_explain_skip(&skip), skip_reason_meaning(SKIP_CONFLICT));
    skip.detail = "more";
    expect_sentence("team is \"web\" and should be \"ml\" on i-1: more", skip, 1);

    skip.skipped = SKIP_REFUSED;
    AUTO_FREE char *refused = xasprintf("team on 2 instances: %s: more", skip_reason_meaning(SKIP_REFUSED));
    expect_sentence(refused, skip, 2);
    expect_sentence("all of it", (struct finding){FINDING_WARNING, .detail = "all of it"}, 2);
}

static void visit(void *count, const struct finding *finding)
{
    ++*(int *)count;
    visited = *finding;
}

static void a_failure_is_visited_only_if_there_is_one(UNUSED void **state)
{
    static const struct error denial = {ERROR_DENIED, "AccessDenied", "id", .message = "no"}, local = {.message = "no"};
    int count = 0;
    finding_visit_error(visit, &count, on_instance, "write tags", NULL);
    assert_int_equal(count, 0);

    finding_visit_error(visit, &count, on_instance, "write tags", &local);
    expect_sentence("write tags on i-1: no", visited, 1);
    assert_false(visited.error_kind == ERROR_DENIED || visited.fields[FIELD_CODE] || visited.fields[FIELD_REQUEST_ID]);
    finding_visit_error(visit, &count, on_instance, "write tags", &denial);
    assert_true(visited.error_kind == ERROR_DENIED && str_eq(visited.fields[FIELD_CODE], "AccessDenied"));
    assert_string_equal(visited.fields[FIELD_REQUEST_ID], "id");
}

static void a_copy_outlives_the_strings_of_its_original(UNUSED void **state)
{
    char key[] = "team", detail[] = "no";
    AUTO_FREE struct finding *copy = finding_copy(
        &(struct finding){FINDING_FAILURE, {[FIELD_KEY] = key, [FIELD_OLD] = ""}, detail, .subject = "write"});
    key[0] = detail[0] = '?';
    expect_sentence("write team: no", *copy, 1);
    assert_true(str_eq(copy->fields[FIELD_OLD], "") && !copy->fields[FIELD_NEW]);
}

static void keep_event(const struct event *event)
{
    tag_to_text(&logged, event->name, event->fields[FIELD_RESOURCE], event->ignores_level);
    for (const struct log_detail *detail = event->details; detail->name; detail++)
        tag_to_text(&logged, detail->name, detail->value, false);
    assert_true(event->is_change);
}

static void expect_logged(const char *expected, const struct change *change, enum certainty certainty, size_t count)
{
    struct finding finding = finding_of_change(on_instance, FINDING_WRITTEN, change);
    finding.certainty = certainty;
    log_set_sink(keep_event);
    finding_log_change(&finding, "me", (const char *[]){"i-1", "i-2"}, count);
    assert_string_equal(buf_str(&logged), expected);
    buf_done(&logged);
}

static void a_change_is_logged_with_all_that_an_undo_needs(UNUSED void **state)
{
#define DETAILS " type=instances owner=me propagate_at_launch=false"
#define OF_OLD " old_propagate_at_launch=true old_owned=false"
    const struct change addition = {ACTION_ADD, .key = "team", .new = &ml};
    expect_logged("tag.added=i-1" DETAILS, &addition, CHANGE_CONFIRMED, 1);
    expect_logged("tag.updated" DETAILS OF_OLD, &update, CHANGE_CONFIRMED, 2);
    expect_logged("tag.unconfirmed=i-1 action=add" DETAILS, &addition, CHANGE_UNCONFIRMED, 1);
    expect_logged("tag.overwriting=i-1! action=update" DETAILS OF_OLD, &update, CHANGE_ANNOUNCED, 1);
}

static void group_states_have_their_public_spelling(UNUSED void **state)
{
    CLEANUP(buf_done) struct buf names = {0};
    for (enum group_state each = 0; each < GROUP_STATE_COUNT; each++)
        tag_to_text(&names, group_state_name(each), NULL, false);
    assert_string_equal(names.data, "pending synced drifted paused deleting failed");
}

static void a_delay_counts_under_every_bound_that_it_does_not_exceed(UNUSED void **state)
{
    static const uint64_t within[DELAY_BOUND_COUNT] = {1, 1, 1, 2, 2, 2, 2, 2, 2};
    struct delays delays = {0};
    delays_add(&delays, 0.25);
    delays_add(&delays, 64.75);
    delays_add(&delays, 2);
    assert_memory_equal(delays.within, within, sizeof within);
    assert_true(delays.count == 3 && delays.sum == 67 && delays.last == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_action_has_its_sentences),
        cmocka_unit_test(a_claim_keeps_its_value_and_a_release_sets_none),
        cmocka_unit_test(a_skip_gives_its_reason_and_a_refusal_also_what_aws_said),
        cmocka_unit_test(a_failure_is_visited_only_if_there_is_one),
        cmocka_unit_test(a_copy_outlives_the_strings_of_its_original),
        cmocka_unit_test(a_change_is_logged_with_all_that_an_undo_needs),
        cmocka_unit_test(group_states_have_their_public_spelling),
        cmocka_unit_test(a_delay_counts_under_every_bound_that_it_does_not_exceed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
