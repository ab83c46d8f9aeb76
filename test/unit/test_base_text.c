#include "ekstagd/base/text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static void null_is_a_string_before_all_others(UNUSED void **state)
{
    assert_true(str_eq(NULL, NULL) && str_eq("a", "a"));
    assert_false(str_eq(NULL, "") || str_eq("", NULL) || str_eq("a", "A"));
    assert_true(str_order(NULL, "") < 0 && str_order("", NULL) > 0 && str_order("z", "é") < 0);
}

static void str_after_gives_the_rest(UNUSED void **state)
{
    assert_string_equal(str_after("abc", "ab"), "c");
    assert_string_equal(str_after("ab", "ab"), "");
    assert_null(str_after("a", "ab"));
}

static void utf8_is_decoded_up_to_each_boundary(UNUSED void **state)
{
    static const uint32_t expected[] = {0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff};
    const char *text =
        "\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80\xed\x9f\xbf\xee\x80\x80\xef\xbf\xbf\xf0\x90\x80\x80\xf4\x8f\xbf\xbf";
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(utf8_next(&text), expected[i]);
    assert_string_equal(text, "");
}

static void bad_utf8_is_passed_one_byte_at_a_time(UNUSED void **state)
{
    static const char *const cases[] = {"\x80",         "\xc1\xbf",     "\xe0\x9f\xbf",     "\xf0\x8f\xbf\xbf",
                                        "\xed\xa0\x80", "\xed\xbf\xbf", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80",
                                        "\xe2\x82",     "\xc3("};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = cases[i];
        assert_int_equal(utf8_next(&text), UTF8_INVALID);
        assert_ptr_equal(text, cases[i] + 1);
    }
}

static void globs_have_only_star_and_question_mark(UNUSED void **state)
{
    static const char *const matching[][2] = {
        {"", ""},   {"*", ""},      {"a**", "a"},   {"*/c", "a/b/c"}, {"*ab", "aab"},
        {"?", "😀"}, {"*?é", "€€é"}, {"[a]", "[a]"}, {"\\*", "\\x"},   {"*", "*"},
    };
    static const char *const differing[][2] = {
        {"", "a"}, {"?", ""}, {"??", "é"}, {"a", "A"}, {"a*", "ba"}, {"*a", "ab"}, {"[a]", "a"}, {"*é", "è"},
    };
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        assert_true(glob_match(matching[i][0], matching[i][1]));
    for (size_t i = 0; i < COUNT_OF(differing); i++)
        assert_false(glob_match(differing[i][0], differing[i][1]));
    assert_true(glob_has_wildcard("a?") && glob_has_wildcard("*a"));
    assert_false(glob_has_wildcard("[a]"));
}

/* A matcher that tried every way to split the text would never finish. */
static void many_stars_do_not_explode(UNUSED void **state)
{
    char text[2000] = "";
    memset(text, 'a', sizeof text - 1);
    assert_false(glob_match("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", text));
}

static void any_glob_of_a_list_may_match(UNUSED void **state)
{
    struct strvec globs = {.items = (char *[]){"a*", "*b"}, .len = 2};
    assert_true(glob_match_any(&globs, "xb"));
    assert_false(glob_match_any(&globs, "xa"));
    assert_false(glob_match_any(&(struct strvec){0}, ""));
}

static void escaped_text_stays_on_its_line_and_in_its_order(UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"", "", "\"\""},
        {"é 😀 %s", "é 😀 %s", "\"é 😀 %s\""},
        {"\"\\n", "\"\\\\n", "\"\\\"\\\\n\""},
        {"\r\n\x1b\x7f", "\\u000d\\n\\u001b\\u007f", "\"\\u000d\\n\\u001b\\u007f\""},
        {"\xc2\x9b\xff", "\\u009b\\ufffd", "\"\\u009b\\ufffd\""},
        {"\u061c\u200e\u200f", "\\u061c\\u200e\\u200f", "\"\\u061c\\u200e\\u200f\""},
        {"\u2028\u202e\u202c", "\\u2028\\u202e\\u202c", "\"\\u2028\\u202e\\u202c\""},
        {"\xef\xbf\xbe\xef\xbf\xbf", "\\ufffe\\uffff", "\"\\ufffe\\uffff\""},
        {"\u2066\u2069", "\\u2066\\u2069", "\"\\u2066\\u2069\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(buf_done) struct buf plain = {0}, json = {0};
        text_escape(&plain, cases[i][0]);
        text_quote_json(&json, cases[i][0]);
        assert_string_equal(buf_str(&plain), cases[i][1]);
        assert_string_equal(buf_str(&json), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_is_a_string_before_all_others),
        cmocka_unit_test(str_after_gives_the_rest),
        cmocka_unit_test(utf8_is_decoded_up_to_each_boundary),
        cmocka_unit_test(bad_utf8_is_passed_one_byte_at_a_time),
        cmocka_unit_test(globs_have_only_star_and_question_mark),
        cmocka_unit_test(many_stars_do_not_explode),
        cmocka_unit_test(any_glob_of_a_list_may_match),
        cmocka_unit_test(escaped_text_stays_on_its_line_and_in_its_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
