/* Format 1 is on resources in the field, and every later release must read it. Never change these values. */
#include "ekstagd/core/ownership.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static void assert_marker(const char *expected, const char *const *keys, size_t count)
{
    struct key_hash hashes[MARKER_HASH_LIMIT];
    char value[MARKER_VALUE_SIZE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = marker_hash(keys[i]);
        assert_true(marker_lists(expected, hashes[i]));
    }
    marker_format(hashes, count, value);
    assert_string_equal(value, expected);
}

#define ASSERT_MARKER(expected, ...)                                                                                   \
    assert_marker(expected, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

/* printf %s KEY | openssl dgst -sha256 -binary | basenc --base64url | cut -c1-5 */
static void a_hash_is_five_characters_of_base64url_sha256(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"team", "yosi0"},   {"Name", "3NHVI"},
        {"name", "gqNTf"},   {"k33", "_Kg4z"},
        {"équipe", "jK-CH"}, {"日本", "zyq_D"},
        {"😀", "8EQ6N"},      {"k8s.io/cluster-autoscaler/node-template/label/env", "wWm-n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_memory_equal(marker_hash(cases[i][0]).text, cases[i][1], 5);
}

static void a_hash_does_not_depend_on_earlier_keys_or_on_length(UNUSED void **state)
{
    static const struct {
        size_t length;
        const char *hash;
    } runs_of_k[] = {{0, "47DEQ"}, {119, "T6pl8"}, {120, "ZPoLu"}, {128, "ac00T"}};

    for (int round = 0; round < 2; round++) {
        /* These two share a slot in the cache of recent hashes. */
        assert_memory_equal(marker_hash("a/team").text, "bEnOc", 5);
        assert_memory_equal(marker_hash("b/team").text, "LEG-7", 5);
        for (size_t i = 0; i < COUNT_OF(runs_of_k); i++) {
            char key[129] = {0};
            memset(key, 'k', runs_of_k[i].length);
            assert_memory_equal(marker_hash(key).text, runs_of_k[i].hash, 5);
        }
    }
}

static void hashes_are_sorted_by_byte_without_repeats(UNUSED void **state)
{
    ASSERT_MARKER("1:3NHVIyosi0", "team", "Name");
    ASSERT_MARKER("1:-4SMm0aWsmPiPoF_Kg4zypeBE", "a", "b", "k0", "k33", "k7");
    ASSERT_MARKER("1:NtL6Hyosi0", "twin-20358", "team", "twin-31862");
    assert_false(marker_lists("1:3NHVIyosi0", marker_hash("name")));
}

static void a_hash_is_found_only_in_its_own_place(UNUSED void **state)
{
    assert_int_equal(marker_form("1:AAAyosi0AA"), MARKER_VALID);
    assert_false(marker_lists("1:AAAyosi0AA", marker_hash("team")));
}

static void forty_nine_keys_take_247_characters(UNUSED void **state)
{
    TAGS tags = {0};
    tags_add_numbered(&tags, "k", 49);
    struct key_hash hashes[49];
    for (size_t i = 0; i < COUNT_OF(hashes); i++)
        hashes[i] = marker_hash(tags.items[i].key);
    char value[MARKER_VALUE_SIZE];
    marker_format(hashes, COUNT_OF(hashes), value);
    assert_int_equal(strlen(value), 247);
}

static void the_key_holds_the_longest_owner(UNUSED void **state)
{
    char key[MARKER_KEY_SIZE];
    marker_key("abcdefghijklmnopqrstuvwxyz-01234", key);
    assert_string_equal(key, "ekstagd:owner:abcdefghijklmnopqrstuvwxyz-01234");
}

static void only_a_valid_marker_lists_anything(UNUSED void **state)
{
    static const char *const malformed[] = {
        "",         "1",        "yosi0",    ":yosi0",       "0:yosi0",      "01:yosi0",     " 1:yosi0",
        "-2:yosi0", "1:yosi0 ", "1:yosi0z", "1:yosi0z+/==", "1:yosi03NHVI", "1:yosi0yosi0",
    };
    static const char *const newer[] = {"2", "2:yosi0", "10:yosi0", "2.1", "99999999999999999999999:yosi0"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        assert_int_equal(marker_form(malformed[i]), MARKER_MALFORMED);
        assert_false(marker_lists(malformed[i], marker_hash("team")));
    }
    for (size_t i = 0; i < COUNT_OF(newer); i++) {
        assert_int_equal(marker_form(newer[i]), MARKER_NEWER);
        assert_false(marker_lists(newer[i], marker_hash("team")));
    }
    assert_int_equal(marker_form("1:"), MARKER_VALID);
}

static void of_two_owners_the_first_by_name_has_the_key(UNUSED void **state)
{
    TAGS tags = tags_from_text("ekstagd:owner:blue=1:3NHVIyosi0 ekstagd:owner:blue-2=1:gqNTfyosi0 ekstagd:pause=2");
    struct markers blue = markers_read(&tags, "blue"), second = markers_read(&tags, "blue-2");
    assert_int_equal(blue.count, 2);
    assert_false(blue.newer_format);
    assert_int_equal(markers_claim(&blue, marker_hash("team")), CLAIM_OURS);
    assert_int_equal(markers_claim(&second, marker_hash("team")), CLAIM_RIVAL);
    assert_int_equal(markers_claim(&blue, marker_hash("name")), CLAIM_RIVAL);
    assert_int_equal(markers_claim(&second, marker_hash("name")), CLAIM_OURS);
    assert_int_equal(markers_claim(&blue, marker_hash("other")), CLAIM_NONE);
    assert_string_equal(markers_holder(&second, marker_hash("team"))->key, "ekstagd:owner:blue");
    assert_null(markers_read(&tags, "blu").own);
}

static void assert_remembered(const char *text, const char *expected)
{
    TAGS tags = tags_from_text(text);
    CLEANUP(buf_done) struct buf keys = {0};
    ownership_remember(&tags, "me");
    VEC_EACH (tag, &tags)
        if (tag->remembered)
            tag_to_text(&keys, tag->key, NULL, false);
    assert_string_equal(buf_str(&keys), expected);
}

static void memory_outlasts_our_marker_and_yields_to_a_rivals(UNUSED void **state)
{
    assert_remembered("ekstagd:owner:me=1:yosi0 team=1 Name=1 a=1*", "a team");
    assert_remembered("team=1* Name=1", "team");
    assert_remembered("ekstagd:owner:you=1:yosi0 team=1* a=1*", "a");
}

/* Or, once ours was gone, the other would pass for ours. */
static void keys_that_share_a_hash_are_not_remembered(UNUSED void **state)
{
    assert_remembered("ekstagd:owner:me=1:NtL6Hyosi0 team=1 twin-20358=1* twin-31862=1", "team");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hash_is_five_characters_of_base64url_sha256),
        cmocka_unit_test(a_hash_does_not_depend_on_earlier_keys_or_on_length),
        cmocka_unit_test(hashes_are_sorted_by_byte_without_repeats),
        cmocka_unit_test(a_hash_is_found_only_in_its_own_place),
        cmocka_unit_test(forty_nine_keys_take_247_characters),
        cmocka_unit_test(the_key_holds_the_longest_owner),
        cmocka_unit_test(only_a_valid_marker_lists_anything),
        cmocka_unit_test(of_two_owners_the_first_by_name_has_the_key),
        cmocka_unit_test(memory_outlasts_our_marker_and_yields_to_a_rivals),
        cmocka_unit_test(keys_that_share_a_hash_are_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
