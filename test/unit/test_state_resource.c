#include "ekstagd/state/resource.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define MARKER "ekstagd:owner:me"
#define LISTS_TEAM MARKER "=1:yosi0"
#define LISTS_NAME MARKER "=1:3NHVI"

static int set_up(void **state)
{
    *state = resource_new(RESOURCE_INSTANCE, "i-1");
    return 0;
}

static int tear_down(void **state)
{
    resource_free(*state);
    return 0;
}

static bool observe(struct resource *resource, const char *text, double began)
{
    TAGS tags = tags_from_text(text);
    return resource_observe(resource, &(struct timing){.now = began, .interval = 15}, "me", &tags, began);
}

static void note_write(struct resource *resource, struct step step, double now)
{
    CLEANUP(past_write_release) struct past_write *write = past_write_new(&step, false, now);
    resource_note_write(resource, "me", &step, write);
}

static void expect_ours(const struct resource *resource, const char *expected)
{
    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (tag, &resource->tags)
        if (tag->remembered)
            tag_to_text(&text, tag->key, tag->value, tag->launch);
    assert_string_equal(buf_str(&text), expected);
}

static void only_a_read_that_differs_calls_for_a_comparison(void **state)
{
    struct resource *resource = *state;
    assert_true(observe(resource, "a=1", 100));
    resource->compared = true;
    resource->changed_by_others = false;
    assert_false(observe(resource, "a=1", 115));
    assert_true(resource->compared && !resource->changed_by_others && resource->read_at == 115);
    assert_true(observe(resource, "a=1!", 130));
    assert_true(!resource->compared && resource->changed_by_others);
}

static void a_tag_stays_ours_when_someone_deletes_the_marker(void **state)
{
    struct resource *resource = *state;
    observe(resource, LISTS_TEAM " team=ml other=1", 100);
    expect_ours(resource, "team=ml");
    assert_false(tamper_awaits_repair(&resource->tamperings));
    observe(resource, "team=web other=1", 115);
    expect_ours(resource, "team=web");
    assert_true(tamper_find(&resource->tamperings, "team") && tamper_find(&resource->tamperings, MARKER));
    observe(resource, "other=1", 130);
    observe(resource, "team=theirs other=1", 145);
    expect_ours(resource, "");
}

static void once_ownership_is_forgotten_the_marker_decides_until_a_new_read(void **state)
{
    struct resource *resource = *state;
    observe(resource, LISTS_TEAM " team=ml Name=web", 100);
    observe(resource, LISTS_NAME " team=ml Name=web", 101);
    expect_ours(resource, "Name=web team=ml");
    resource_forget_ownership(resource, "me", &(struct timing){.now = 110, .interval = 15});
    expect_ours(resource, "Name=web");

    observe(resource, LISTS_NAME " team=ml Name=web", 109);
    assert_true(resource->marker_decides && resource->reread_after == 110);
    observe(resource, "team=ml Name=web", 110);
    expect_ours(resource, "");
    assert_false(resource->marker_decides || resource->reread_after > 0 || tamper_awaits_repair(&resource->tamperings));
}

static void forgetting_does_not_bring_a_later_read_forward(void **state)
{
    struct resource *resource = *state;
    resource->reread_after = 120;
    resource_forget_ownership(resource, "me", &(struct timing){.now = 110, .interval = 15});
    assert_int_equal(resource->reread_after, 120);
}

static void after_forgetting_a_read_that_may_lag_our_write_will_not_do(void **state)
{
    struct resource *resource = *state;
    note_write(resource,
               (struct step){.has_marker = true, .tags = {{MARKER, "1:yosi0"}, {"team", "ml"}}, .tag_count = 2}, 100);
    resource_forget_ownership(resource, "me", &(struct timing){.now = 101, .interval = 15});
    observe(resource, "team=theirs", 102);
    assert_true(resource->reread_after > 0);
    observe(resource, "team=theirs", 105);
    assert_true(resource->reread_after == 0);
    expect_ours(resource, "");
}

static void our_write_shows_at_once_and_a_lagging_read_is_no_tampering(void **state)
{
    struct resource *resource = *state;
    observe(resource, LISTS_NAME " Name=web", 99);
    note_write(resource, (struct step){.deletes = true, .tags = {{"Name", ""}}, .tag_count = 1}, 100);
    note_write(resource,
               (struct step){.has_marker = true, .tags = {{MARKER, "1:yosi0"}, {"team", "ml"}}, .tag_count = 2}, 100);
    expect_ours(resource, "team=ml");
    assert_false(observe(resource, LISTS_NAME " Name=web", 104.9));
    assert_false(tamper_awaits_repair(&resource->tamperings));
    assert_true(observe(resource, LISTS_TEAM, 105));
    assert_true(tamper_awaits_repair(&resource->tamperings));
}

static void a_marker_that_we_write_releases_what_it_does_not_list(void **state)
{
    struct resource *resource = *state;
    observe(resource, LISTS_TEAM " team=ml Name=web", 99);
    note_write(resource, (struct step){.has_marker = true, .tags = {{MARKER, "1:3NHVI"}}, .tag_count = 1}, 100);
    expect_ours(resource, "Name=web");
}

static void a_write_in_flight_loses_a_resource_that_is_freed(UNUSED void **state)
{
    struct resource *in_flight = resource_new(RESOURCE_VOLUME, "vol-1");
    in_flight->slot = &in_flight;
    resource_free(in_flight);
    assert_null(in_flight);
}

static void a_list_holds_each_id_once_and_in_order(UNUSED void **state)
{
    struct resource a = {.id = "a"}, b = {.id = "b"}, c = {.id = "c"};
    struct resources list = {0};
    resources_add(&list, &b);
    resources_add(&list, &a);
    resources_add(&list, &b);
    resources_remove(&list, &c);
    assert_true(list.len == 2 && list.items[0] == &a && resources_find(&list, "b") == &b);
    resources_remove(&list, &b);
    assert_null(resources_find(&list, "b"));
    VEC_FREE(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_a_read_that_differs_calls_for_a_comparison, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_tag_stays_ours_when_someone_deletes_the_marker, set_up, tear_down),
        cmocka_unit_test_setup_teardown(once_ownership_is_forgotten_the_marker_decides_until_a_new_read, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(forgetting_does_not_bring_a_later_read_forward, set_up, tear_down),
        cmocka_unit_test_setup_teardown(after_forgetting_a_read_that_may_lag_our_write_will_not_do, set_up, tear_down),
        cmocka_unit_test_setup_teardown(our_write_shows_at_once_and_a_lagging_read_is_no_tampering, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_marker_that_we_write_releases_what_it_does_not_list, set_up, tear_down),
        cmocka_unit_test(a_write_in_flight_loses_a_resource_that_is_freed),
        cmocka_unit_test(a_list_holds_each_id_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
