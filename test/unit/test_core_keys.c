#include "ekstagd/core/keys.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define AUTOSCALER "k8s.io/cluster-autoscaler/"

static void reserved_and_protected_keys(UNUSED void **state)
{
    static const struct {
        const char *key;
        bool self_managed, reserved, protected;
    } cases[] = {
        {"aws:x", true, true, true},
        {"AwS:x", true, true, true},
        {"eks:nodegroup-name", true, true, true},
        {"ekstagd:pause", true, true, true},
        {"kubernetes.io/cluster/other", true, true, true},
        {"karpenter.sh/nodepool", true, true, true},
        {"CSIVolumeName", false, true, true},
        {"karpenter.sh/discovery", false, false, false},
        {"Name", false, false, false},
        {NODE_TEMPLATE_PREFIX "label/karpenter.sh/nodepool", false, false, false},
        {AUTOSCALER "enabled", false, true, true},
        {AUTOSCALER "prod", false, true, true},
        {AUTOSCALER "enabled", true, false, false},
        {AUTOSCALER "prod", true, false, false},
        {AUTOSCALER "prod-2", false, false, false},
        {"access/a/b", false, false, true},
        {"aws", false, false, false},
        {"my-aws:x", false, false, false},
        {"prod", false, false, false},
    };
    CLEANUP(strvec_done) struct strvec globs = {0};
    strvec_add(&globs, "access*");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct protection protection = {&globs, "prod", .self_managed = cases[i].self_managed};
        assert_int_equal(key_is_reserved(&protection, cases[i].key), cases[i].reserved);
        assert_int_equal(key_is_protected(&protection, cases[i].key), cases[i].protected);
    }
    assert_true(key_is_discovery(AUTOSCALER "prod-2"));
    assert_false(key_is_discovery(NODE_TEMPLATE_PREFIX "label/team"));
    assert_false(key_is_discovery("team"));
    assert_false(key_is_discovery(AUTOSCALER));
}

static void labels_that_mislead_the_autoscaler(UNUSED void **state)
{
    assert_true(key_misleads_autoscaler(NODE_TEMPLATE_PREFIX "label/cluster-name"));
    assert_true(key_misleads_autoscaler("x/" NODE_TEMPLATE_PREFIX "label/nodegroup-name"));
    assert_false(key_misleads_autoscaler(NODE_TEMPLATE_PREFIX "label/alpha.eksctl.io/cluster-name"));
    assert_false(key_misleads_autoscaler(NODE_TEMPLATE_PREFIX "taint/cluster-name"));
    assert_false(key_misleads_autoscaler("cluster-name"));
}

static void keys_that_instance_metadata_forbids(UNUSED void **state)
{
    static const char *const forbidden[] = {"a/b", "a b", "é", ".", "..", "_index"};
    for (size_t i = 0; i < COUNT_OF(forbidden); i++)
        assert_false(key_suits_instance_metadata(forbidden[i]));
    assert_true(key_suits_instance_metadata("Az09+-=.,_:@"));
    assert_true(key_suits_instance_metadata("..."));
}

static void text_is_measured_in_characters_that_xml_can_carry(UNUSED void **state)
{
    static const char *const valid[] = {"", "abc", "é€😀", "\t\r\n", "\xef\xbf\xbd"};
    static const char *const invalid[] = {"abcd", "é€😀a", "\x1f", "\xff", "\xef\xbf\xbe", "\xef\xbf\xbf"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_true(tag_text_is_valid(valid[i], 3));
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(tag_text_is_valid(invalid[i], 3));
}

static bool pauses(const char *text)
{
    TAGS tags = tags_from_text(text);
    return tags_ask_for_pause(&tags);
}

static void only_true_pauses(UNUSED void **state)
{
    assert_true(pauses("ekstagd:pause=true"));
    assert_true(pauses("ekstagd:pause=True"));
    assert_false(pauses("ekstagd:pause=false"));
    assert_false(pauses("pause=true"));
}

static void load_balancers_and_logs_take_less_than_ec2(UNUSED void **state)
{
    char longest[TAG_VALUE_LIMIT + 1] = {0};
    memset(longest, 'a', TAG_VALUE_LIMIT);
    const struct {
        const char *value;
        bool logs, balancers;
    } cases[] = {{"a-Z 0_.:/=+@", true, true}, {"", true, true},       {"Zürich", true, true},
                 {longest + 1, true, true},    {longest, true, false}, {" a", true, false},
                 {"a ", true, false},          {"a,b", false, false},  {"a\tb", false, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(tag_suits_charset("k", cases[i].value, CHARSET_ANY));
        assert_int_equal(tag_suits_charset("k", cases[i].value, CHARSET_PLAIN), cases[i].logs);
        assert_int_equal(tag_suits_charset("k", cases[i].value, CHARSET_TRIMMED), cases[i].balancers);
    }
    assert_false(tag_suits_charset("R&D", "", CHARSET_PLAIN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reserved_and_protected_keys),
        cmocka_unit_test(labels_that_mislead_the_autoscaler),
        cmocka_unit_test(keys_that_instance_metadata_forbids),
        cmocka_unit_test(text_is_measured_in_characters_that_xml_can_carry),
        cmocka_unit_test(only_true_pauses),
        cmocka_unit_test(load_balancers_and_logs_take_less_than_ec2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
