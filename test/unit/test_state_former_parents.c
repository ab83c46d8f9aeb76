#include "ekstagd/state/former_parents.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static void add(struct former_parents *parents, const char *id, const char *text, double now)
{
    struct tagset tags = tags_from_text(text);
    former_parents_add(parents, id, &tags, now, 100);
}

static void each_is_kept_for_its_span_and_then_makes_room(UNUSED void **state)
{
    CLEANUP(former_parents_done) struct former_parents parents = {0};
    add(&parents, "vol-b", "Team=old", 0);
    add(&parents, "vol-a", "Team=a", 1);
    add(&parents, "vol-b", "Team=b", 99);
    assert_string_equal(tagset_value(former_parents_find(&parents, "vol-a"), "Team"), "a");
    assert_null(former_parents_find(&parents, NULL));

    add(&parents, "vol-c", "Team=c", 150);
    assert_null(former_parents_find(&parents, "vol-a"));
    assert_string_equal(tagset_value(former_parents_find(&parents, "vol-b"), "Team"), "b");
    assert_int_equal(parents.len, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_is_kept_for_its_span_and_then_makes_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
