#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static void assert_tags(const struct tagset *tags, const char *expected)
{
    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (tag, tags)
        tag_to_text(&text, tag->key, tag->value, tag->launch);
    assert_string_equal(buf_str(&text), expected);
}

static void keys_are_unique_and_in_byte_order(UNUSED void **state)
{
    TAGS tags = tags_from_text("é=1 b=1 a=1! B=1 a=2 ab=");
    assert_tags(&tags, "B=1 a=2 ab= b=1 é=1");
    tagset_remove(&tags, "b");
    tagset_remove(&tags, "absent");
    assert_tags(&tags, "B=1 a=2 ab= é=1");
    assert_string_equal(tagset_value(&tags, "ab"), "");
    assert_null(tagset_value(&tags, "b"));
}

static void a_tag_can_be_replaced_from_its_own_strings(UNUSED void **state)
{
    TAGS tags = tags_from_text("a=1*");
    assert_false(tagset_put(&tags, tags.items[0].key, tags.items[0].value, true)->remembered);
    assert_tags(&tags, "a=1!");
}

static void equality_ignores_only_what_is_remembered(UNUSED void **state)
{
    static const char *const others[] = {"a=1* b=2!", "a=1", "a=1 c=2!", "a=1 b=3!", "a=1 b=2"};
    TAGS tags = tags_from_text("a=1 b=2!");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        TAGS other = tags_from_text(others[i]);
        assert_int_equal(tagset_equal(&tags, &other), i == 0);
    }
}

static void aws_keys_take_no_slot(UNUSED void **state)
{
    TAGS none = {0};
    TAGS tags = tags_from_text("aws:a=1 AWS:b=1 aws=1 eks:a=1");
    assert_int_equal(tagset_slots_used(&none), 0);
    assert_int_equal(tagset_slots_used(&tags), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_unique_and_in_byte_order),
        cmocka_unit_test(a_tag_can_be_replaced_from_its_own_strings),
        cmocka_unit_test(equality_ignores_only_what_is_remembered),
        cmocka_unit_test(aws_keys_take_no_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
