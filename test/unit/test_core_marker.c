/*
 * Both formats are on resources in the field, and every later release must read them. Never change these values.
 * They were worked out without the product's code:
 *
 *   printf %s TEXT | openssl dgst -sha256 -binary | basenc --base64url | cut -c1-N
 *
 * N is 5 for a key, 4 for the check of "KEY=VALUE", and 3 for an origin. A check that keys share is the XOR of theirs:
 * in a list with n checks, the key at index i has check i mod n.
 */
#include "ekstagd/core/ownership.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define OURS "ekstagd:owner:me="
#define VOLUME ((struct marker_origin){{'3', 'q', '5'}, false})
#define INSTANCE ((struct marker_origin){{'3', 'h', 'L'}, false})
#define GROUP ((struct marker_origin){{'0', 'a', 'j'}, true})
#define OTHER_GROUP ((struct marker_origin){{'a', 'b', 'c'}, true})

/* team=ml and Name=web. The group's has team and a=1 with the launch flag, Name without, and b=2 from a hint. */
#define OF_VOLUME "2:3q53NHVIyosi0.yO1aSvqO"
#define OF_INSTANCE "2:3hLyosi0+3NHVI.SvqOyO1a"
#define OF_GROUP "2:0ajyosi0ypeBE:3NHVI+PiPoF.SvqOwi_qyO1a76Lr"

static enum marker_form form_of(const char *value)
{
    return marker_parse(value).form;
}

static void assert_format_1(const char *value, const char *const *keys, size_t count)
{
    struct marker marker = marker_parse(value);
    assert_int_equal(marker.form, MARKER_KEYS_ONLY);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(marker_list_of(&marker, marker_hash(keys[i])), LIST_PLAIN);
}

#define ASSERT_FORMAT_1(value, ...)                                                                                    \
    assert_format_1(value, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static struct marker_entry entry(enum marker_list list, const char *key, const char *value)
{
    return (struct marker_entry){marker_hash(key), list, value ? marker_check(key, value) : 0};
}

/* The entries give this text, and the text gives them back. */
static void assert_format_2(const char *expected, struct marker_origin origin, struct marker_entry *entries,
                            size_t count)
{
    struct marker marker = marker_parse(expected);
    assert_int_equal(marker.form, MARKER_CURRENT);
    assert_int_equal(marker_count(&marker), count);
    assert_memory_equal(marker.origin.text, origin.text, MARKER_ORIGIN_LENGTH);
    assert_int_equal(marker.origin.is_asg, origin.is_asg);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(marker_list_of(&marker, entries[i].hash), entries[i].list);

    char value[MARKER_VALUE_SIZE];
    marker_format(origin, entries, count, value);
    assert_string_equal(value, expected);
}

#define ASSERT_FORMAT_2(expected, origin, ...)                                                                         \
    assert_format_2(expected, origin, (struct marker_entry[]){__VA_ARGS__},                                            \
                    COUNT_OF(((struct marker_entry[]){__VA_ARGS__})))

static void assert_owned_among(const struct tagset *tags, struct marker_origin here, const char *expected)
{
    struct markers markers = markers_read(tags, "me", here);
    CLEANUP(buf_done) struct buf keys = {0};
    VEC_EACH (tag, tags)
        if (markers_claim(&markers, marker_hash(tag->key)) == CLAIM_OURS)
            tag_to_text(&keys, tag->key, NULL, false);
    assert_string_equal(buf_str(&keys), expected);
}

static void assert_owned(const char *text, struct marker_origin here, const char *expected)
{
    TAGS tags = tags_from_text(text);
    assert_owned_among(&tags, here, expected);
}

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

static void a_check_is_24_bits_of_the_key_and_value(UNUSED void **state)
{
    /* The first two lie either side of the longest text that is cached. */
    static const struct {
        size_t length;
        const char *marker;
    } runs_of_v[] = {{121, "2:3q5glTDK.T36J"}, {122, "2:3q5glTDK.RTDb"}, {256, "2:3q5glTDK.8Zmv"}};
    for (size_t i = 0; i < COUNT_OF(runs_of_v); i++) {
        char value[TAG_VALUE_LIMIT + 1] = {0};
        memset(value, 'v', runs_of_v[i].length);
        ASSERT_FORMAT_2(runs_of_v[i].marker, VOLUME, entry(LIST_PLAIN, "k", value));
    }
    assert_int_equal(marker_check("team", "ml"), 0x4afa8e);
}

static void assert_origin(const char *expected, struct provenance provenance, const char *text)
{
    TAGS tags = tags_from_text(text);
    struct marker_origin origin = origin_of(&provenance, &tags);
    assert_memory_equal(origin.text, expected, MARKER_ORIGIN_LENGTH);
    assert_int_equal(origin.is_asg, provenance.type == RESOURCE_ASG);
}

/* The text is "TYPE REGION NAME SNAPSHOT", with every space even where a part is empty. */
static void an_origin_names_the_resource_only_where_it_is_written_alone(UNUSED void **state)
{
    const char *region = "eu-west-1", *tie = "kubernetes.io/cluster/prod=owned";
    assert_origin("3q5", (struct provenance){RESOURCE_VOLUME, region, "vol-1", .restored_from = NULL}, "");
    assert_origin("3q5", (struct provenance){RESOURCE_VOLUME, region, "vol-2", .restored_from = NULL}, tie);
    assert_origin("y5c", (struct provenance){RESOURCE_VOLUME, region, "vol-1", .restored_from = "snap-1"}, "");
    assert_origin("3hL", (struct provenance){RESOURCE_INSTANCE, region, "i-1", .restored_from = NULL}, tie);
    assert_origin("pby", (struct provenance){RESOURCE_PERSISTENT_VOLUME, region, "vol-1", .restored_from = NULL}, tie);
    assert_origin("WV4", (struct provenance){RESOURCE_PERSISTENT_VOLUME, region, "vol-1", .restored_from = "snap-1"},
                  tie);
    assert_origin("0aj", (struct provenance){RESOURCE_ASG, region, "web", .restored_from = NULL}, tie);
    assert_origin("0Hu",
                  (struct provenance){RESOURCE_LOG_GROUP, region, "/aws/eks/prod/cluster", .restored_from = NULL}, "");
}

static void format_1_has_hashes_sorted_by_byte_without_repeats(UNUSED void **state)
{
    ASSERT_FORMAT_1("1:3NHVIyosi0", "team", "Name");
    ASSERT_FORMAT_1("1:-4SMm0aWsmPiPoF_Kg4zypeBE", "a", "b", "k0", "k33", "k7");
    ASSERT_FORMAT_1("1:NtL6Hyosi0", "twin-20358", "team", "twin-31862");
    assert_false(marker_lists("1:3NHVIyosi0", marker_hash("name")));
}

static void format_2_has_an_origin_lists_and_checks(UNUSED void **state)
{
    ASSERT_FORMAT_2(OF_VOLUME, VOLUME, entry(LIST_PLAIN, "team", "ml"), entry(LIST_PLAIN, "Name", "web"));
    ASSERT_FORMAT_2("2:3q53NHVIjK-CHyosi0.AAAA7_R9Z3l3", VOLUME, entry(LIST_PLAIN, "team", ""),
                    entry(LIST_PLAIN, "Name", NULL), entry(LIST_PLAIN, "équipe", "日本"));
    ASSERT_FORMAT_2(OF_INSTANCE, INSTANCE, entry(LIST_PLAIN, "Name", "web"), entry(LIST_COVERING, "team", "ml"));
    ASSERT_FORMAT_2("2:3hLyosi0+.SvqO", INSTANCE, entry(LIST_COVERING, "team", "ml"));
    ASSERT_FORMAT_2(OF_GROUP, GROUP, entry(LIST_HINTED, "b", "2"), entry(LIST_COVERING, "a", "1"),
                    entry(LIST_PLAIN, "Name", "web"), entry(LIST_COVERING, "team", "ml"));
    ASSERT_FORMAT_2("2:0aj:yosi0.SvqO", GROUP, entry(LIST_PLAIN, "team", "ml"));
    ASSERT_FORMAT_2("2:0aj:+yosi0.SvqO", GROUP, entry(LIST_HINTED, "team", "ml"));
    ASSERT_FORMAT_2("2:0aj:++yosi0.SvqO", GROUP, entry(LIST_WITHHELD, "team", "ml"));
}

static void twins_have_one_place_and_no_keys_make_no_marker(UNUSED void **state)
{
    struct marker_entry twins[] = {entry(LIST_PLAIN, "twin-20358", "1"), entry(LIST_COVERING, "twin-31862", "2")};
    char value[MARKER_VALUE_SIZE];
    marker_format(INSTANCE, twins, COUNT_OF(twins), value);
    assert_string_equal(value, "2:3hLNtL6H+.QJdW");
    marker_format(INSTANCE, twins, 0, value);
    assert_string_equal(value, "");
}

static void a_hash_is_found_only_in_its_own_place(UNUSED void **state)
{
    static const char *const values[] = {"1:AAAyosi0AA", "2:3q5AAAyosi0AA.AAAAAAAA", "2:yosi0AAA.AAAA",
                                         "2:3q5AAAAABBBBB.yosi0AAA"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct marker marker = marker_parse(values[i]);
        assert_true(marker_is_valid(&marker));
        assert_false(marker_lists(values[i], marker_hash("team")));
    }
}

/* Of k00 to k48, in order. */
#define BEFORE_K48                                                                                                     \
    "1x8ji2wZiv3HiCc3VAJz6j7ol7R7TK7uh7W8Z4iV94dZ69o8xiBNT0NCUp8GE4dtBH_F2UIH20RK9qooNi63-Ooz-gQysueSuQ_2T2jK0TU3gp"   \
    "UgsyqV6ciTW9TKSWOCPa"
#define BEFORE_K00 "Z3TpeZ7WIzZA2jC_Kg4zbEfB3dapACgCEM8jJVmxjWjGVlwIiRnBoR7oCFppr3-Z1rPa7Kssp5-"
#define AFTER_K00 "uKF8SvOyfOvotwIwwYwyy2eQOzqo6e"
#define FORTY_NINE BEFORE_K48 "YSHqK" BEFORE_K00 "t0-J-" AFTER_K00

static void number_entries(const struct tagset *tags, struct marker_entry *entries)
{
    for (size_t i = 0; i < tags->len; i++)
        entries[i] = entry(LIST_PLAIN, tags->items[i].key, tags->items[i].value);
}

static void forty_nine_keys_fit_in_255_characters(UNUSED void **state)
{
    TAGS tags = {0};
    tags_add_numbered(&tags, "k", 49);
    assert_int_equal(strlen("1:" FORTY_NINE), 247);
    VEC_EACH (tag, &tags)
        ASSERT_FORMAT_1("1:" FORTY_NINE, tag->key);

    struct marker_entry entries[49] = {0};
    number_entries(&tags, entries);
    assert_int_equal(strlen("2:3q5" FORTY_NINE "._1G3"), 255);
    assert_format_2("2:3q5" FORTY_NINE "._1G3", VOLUME, entries, 49);

    /* With both separators there is no room for any check. */
    number_entries(&tags, entries);
    entries[0].list = LIST_COVERING;
    entries[48].list = LIST_HINTED;
    assert_format_2("2:0ajt0-J-:" BEFORE_K48 BEFORE_K00 AFTER_K00 "+YSHqK.", GROUP, entries, 49);
}

static void keys_that_share_a_check_are_proved_together(UNUSED void **state)
{
    static const char value[] =
        "2:3q51x8ji3HiCc9o8xiCUp8GE4dtBH_F2UNi63-Ooz-gQysueSuQ_2T2jK0UgsyqW9TKSWOCPaZ3TpeZ7WIzZA2jCbEfB3dapACgCEM8jWjGV"
        "oCFppr3-Z1rPa7Kt0-J-votwIwwYwyy2eQO.X472V6Ovrb3rg3nNesgZZGaoznZbKe8mEnBJWOUXTFqJEct-zc8XQKItjocBH1dBInLR4RIB_"
        "40_"
        "hrFK9FxeaLgRtRTMZpIjRDUPx0Hi65T5";
    TAGS tags = {0};
    tags_add_numbered(&tags, "k", 28);
    struct marker_entry entries[28] = {0};
    number_entries(&tags, entries);
    assert_format_2(value, VOLUME, entries, 28);

    /* There are 27 checks, so the last key by hash, k20, shares with the first, k21. */
    struct marker marker = marker_parse(value);
    assert_int_equal(marker_verify(&marker, &tags), (1U << 28) - 1);
    tagset_put(&tags, "k20", "edited", false);
    tagset_put(&tags, "k05", "edited", false);
    tagset_put(&tags, "ekstagd:owner:me", value, false);
    assert_owned_among(
        &tags, INSTANCE,
        "k00 k01 k02 k03 k04 k06 k07 k08 k09 k10 k11 k12 k13 k14 k15 k16 k17 k18 k19 k22 k23 k24 k25 k26 k27");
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
    static const char *const newer[] = {"3",        "3:yosi0", "3:3q5yosi0.SvqO",
                                        "10:yosi0", "3.1",     "99999999999999999999999:yosi0"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        assert_int_equal(form_of(malformed[i]), MARKER_MALFORMED);
        assert_false(marker_lists(malformed[i], marker_hash("team")));
    }
    for (size_t i = 0; i < COUNT_OF(newer); i++) {
        assert_int_equal(form_of(newer[i]), MARKER_NEWER);
        assert_false(marker_lists(newer[i], marker_hash("team")));
    }
    assert_int_equal(form_of("1:"), MARKER_KEYS_ONLY);
    assert_int_equal(form_of(NULL), MARKER_MALFORMED);
}

static void format_2_is_malformed_unless_every_part_is_whole(UNUSED void **state)
{
    static const char *const malformed[] = {
        "2",
        "2:",
        "2.1",
        "2:3q.",
        "2:yosi0",
        "02:3q5yosi0.SvqO",
        "2:3q5yosi0",
        "2:3q5yosi:yosi0.SvqO",
        "2:3q5yosi0.",
        "2:3q5yosi0.Svq",
        "2:3q5yosi0.SvqOA",
        "2:3q5yosi0.SvqOSvqO",
        "2:3q5yosi0.SvqO ",
        "2:3q5yosi0.Svq/",
        "2:3q5yosi0..SvqO",
        "2:3q5yosi0z.SvqO",
        "2:3q5yosi03NHVI.SvqOyO1a",
        "2:3q5yosi0yosi0.SvqOSvqO",
        "2:3hLyosi0+3NHVI+PiPoF.SvqOyO1a76Lr",
        "2:3hLyosi0+3NHVI:.SvqOyO1a",
        "2:0ajyosi0::.SvqO",
        "2:0ajyosi0:+++.SvqO",
        "2:0ajyosi0:+PiPo.SvqO76Lr",
    };
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        assert_int_equal(form_of(malformed[i]), MARKER_MALFORMED);
        assert_false(marker_lists(malformed[i], marker_hash("team")));
    }
}

static void a_marker_owns_its_keys_where_it_was_written_whatever_their_values(UNUSED void **state)
{
    assert_owned(OURS OF_VOLUME " team=edited Name=web other=1", VOLUME, "Name team");
    assert_owned(OURS OF_GROUP " team=edited Name=edited a=1 b=edited", GROUP, "Name a b team");
    assert_owned(OURS "1:3NHVIyosi0 team=any Name=any", INSTANCE, "Name team");
}

static void a_copy_owns_only_what_its_checks_prove(UNUSED void **state)
{
    assert_owned(OURS OF_VOLUME " team=ml Name=web other=1", INSTANCE, "Name team");
    assert_owned(OURS OF_VOLUME " team=edited Name=web", INSTANCE, "Name");
    assert_owned(OURS OF_VOLUME " team=web Name=ml", INSTANCE, "");
    assert_owned(OURS OF_VOLUME " team=ml", INSTANCE, "team");
    assert_owned(OURS OF_INSTANCE " team=ml Name=web", VOLUME, "Name team");
    assert_owned(OURS OF_GROUP " team=ml Name=web a=edited b=2", OTHER_GROUP, "Name b team");
    assert_owned(OURS "2:3q5yosi0.AAAA team=ml", INSTANCE, "");

    /* Its origin's text is this resource's by chance. */
    assert_owned(OURS "2:3q5yosi0:.SvqO team=edited", VOLUME, "");
}

/* Or a key that a copy lists in vain could never be written by another owner. */
static void a_copy_has_no_key_that_is_absent(UNUSED void **state)
{
    TAGS tags = tags_from_text("ekstagd:owner:abe=" OF_VOLUME " Name=web");
    struct markers copied = markers_read(&tags, "me", INSTANCE), at_home = markers_read(&tags, "me", VOLUME);
    assert_int_equal(markers_claim(&copied, marker_hash("Name")), CLAIM_RIVAL);
    assert_int_equal(markers_claim(&copied, marker_hash("team")), CLAIM_NONE);
    assert_false(markers_rival_lists(&copied, marker_hash("team")));
    assert_int_equal(markers_claim(&at_home, marker_hash("team")), CLAIM_RIVAL);
}

/* The others did not travel, so an equal value there is the launch template's. */
static void from_a_group_a_node_gets_only_the_launch_keys(UNUSED void **state)
{
    assert_owned(OURS OF_GROUP " team=ml Name=web a=1 b=2", INSTANCE, "a team");
    assert_owned(OURS OF_GROUP " team=edited Name=web a=1 b=2", INSTANCE, "a");
}

static void of_two_owners_the_first_by_name_has_the_key(UNUSED void **state)
{
    TAGS tags = tags_from_text("ekstagd:owner:blue=1:3NHVIyosi0 ekstagd:owner:blue-2=1:gqNTfyosi0 ekstagd:pause=2");
    struct markers blue = markers_read(&tags, "blue", VOLUME), second = markers_read(&tags, "blue-2", VOLUME);
    assert_int_equal(blue.count, 2);
    assert_false(blue.newer_format);
    assert_int_equal(markers_claim(&blue, marker_hash("team")), CLAIM_OURS);
    assert_int_equal(markers_claim(&second, marker_hash("team")), CLAIM_RIVAL);
    assert_int_equal(markers_claim(&blue, marker_hash("name")), CLAIM_RIVAL);
    assert_int_equal(markers_claim(&second, marker_hash("name")), CLAIM_OURS);
    assert_int_equal(markers_claim(&blue, marker_hash("other")), CLAIM_NONE);
    assert_string_equal(markers_holder(&second, marker_hash("team"))->key, "ekstagd:owner:blue");
    assert_null(markers_read(&tags, "blu", VOLUME).own.tag);
}

static void assert_remembered(const char *text, const char *expected)
{
    TAGS tags = tags_from_text(text);
    CLEANUP(buf_done) struct buf keys = {0};
    ownership_remember(&tags, "me", INSTANCE);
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
    assert_remembered(OURS OF_VOLUME " team=edited Name=web", "Name");
    assert_remembered(OURS OF_VOLUME " team=edited* Name=web", "Name team");
}

/* Or, once ours was gone, the other would pass for ours. */
static void keys_that_share_a_hash_are_not_remembered(UNUSED void **state)
{
    assert_remembered("ekstagd:owner:me=1:NtL6Hyosi0 team=1 twin-20358=1* twin-31862=1", "team");
}

static void a_marker_with_more_keys_than_a_tag_can_hold_is_malformed(UNUSED void **state)
{
    CLEANUP(buf_done) struct buf value = {0};
    buf_puts(&value, "1:");
    for (int i = 0; i < 51; i++)
        buf_printf(&value, "%05d", i);
    assert_int_equal(form_of(value.data), MARKER_KEYS_ONLY);
    buf_puts(&value, "99999");
    assert_int_equal(form_of(value.data), MARKER_MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hash_is_five_characters_of_base64url_sha256),
        cmocka_unit_test(a_hash_does_not_depend_on_earlier_keys_or_on_length),
        cmocka_unit_test(a_check_is_24_bits_of_the_key_and_value),
        cmocka_unit_test(an_origin_names_the_resource_only_where_it_is_written_alone),
        cmocka_unit_test(format_1_has_hashes_sorted_by_byte_without_repeats),
        cmocka_unit_test(format_2_has_an_origin_lists_and_checks),
        cmocka_unit_test(twins_have_one_place_and_no_keys_make_no_marker),
        cmocka_unit_test(a_hash_is_found_only_in_its_own_place),
        cmocka_unit_test(forty_nine_keys_fit_in_255_characters),
        cmocka_unit_test(keys_that_share_a_check_are_proved_together),
        cmocka_unit_test(the_key_holds_the_longest_owner),
        cmocka_unit_test(only_a_valid_marker_lists_anything),
        cmocka_unit_test(format_2_is_malformed_unless_every_part_is_whole),
        cmocka_unit_test(a_marker_owns_its_keys_where_it_was_written_whatever_their_values),
        cmocka_unit_test(a_copy_owns_only_what_its_checks_prove),
        cmocka_unit_test(a_copy_has_no_key_that_is_absent),
        cmocka_unit_test(from_a_group_a_node_gets_only_the_launch_keys),
        cmocka_unit_test(of_two_owners_the_first_by_name_has_the_key),
        cmocka_unit_test(memory_outlasts_our_marker_and_yields_to_a_rivals),
        cmocka_unit_test(keys_that_share_a_hash_are_not_remembered),
        cmocka_unit_test(a_marker_with_more_keys_than_a_tag_can_hold_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
