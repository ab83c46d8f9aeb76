#include "ekstagd/base/text.h"
#include "ekstagd/core/autoscaler.h"
#include "ekstagd/core/policy.h"

#include <setjmp.h>

#include <cmocka.h>

#define P NODE_TEMPLATE_PREFIX

struct key_case {
    const char *key;
    enum autoscaler_section section;
    const char *name;
};

static void keys_are_read_as_the_autoscaler_reads_them(UNUSED void **state)
{
    static const struct key_case cases[] = {
        {P "label/example.com/a", SECTION_LABEL, "example.com/a"},
        {"2/" P "taint/a", SECTION_TAINT, "a"},
        {P "resources/cpu", SECTION_RESOURCE, "cpu"},
        {P "autoscaling-options/a", SECTION_OPTION, "a"},
        {"2/" P "autoscaling-options/a", SECTION_NONE, NULL},
        {P "Label/a", SECTION_NONE, NULL},
    };
    for (const struct key_case *each = cases; each < cases + COUNT_OF(cases); each++) {
        const char *name = NULL;
        if (autoscaler_read_key(each->key, &name) != each->section || !str_eq(name, each->name))
            fail_msg("%s", each->key);
    }
}

static void near_misses_are_told_from_other_keys(UNUSED void **state)
{
    static const struct key_case cases[] = {
        {P "taints/a", SECTION_TAINT, "a"},
        {P "lable/example.com/a", SECTION_LABEL, "example.com/a"},
        {P "Resource/cpu", SECTION_RESOURCE, "cpu"},
        {P "autoscaling_options/a", SECTION_OPTION, "a"},
        {P "team", SECTION_NONE, "team"},
        {P "tailscale.com/a", SECTION_NONE, "tailscale.com/a"},
        {P "other/a", SECTION_NONE, "other/a"},
        {"kubernetes.io/cluster-autoscaler/Node_Templates/label/a", SECTION_LABEL, "a"},
        {"k8s.io/cluster-autoscaler/label/a", SECTION_LABEL, "a"},
        {"k8s.io/cluster-autoscaler/enabled", SECTION_NONE, NULL},
        {"k8s.io/cluster-autoscaler/labs", SECTION_NONE, NULL},
        {"k8s.io/cluster-autoscaler/node-template", SECTION_NONE, NULL},
        {"autoscaler", SECTION_NONE, NULL},
        {"", SECTION_NONE, NULL},
    };
    for (const struct key_case *each = cases; each < cases + COUNT_OF(cases); each++) {
        enum autoscaler_section section = SECTION_NONE;
        if (!str_eq(autoscaler_near_miss(each->key, &section), each->name) || section != each->section)
            fail_msg("%s", each->key);
    }
}

static void taint_values_are_read_and_their_meaning_guessed(UNUSED void **state)
{
    static const struct {
        const char *value;
        enum taint_reading reading;
        enum taint_effect meant;
        size_t length;
    } cases[] = {
        {"x:NoSchedule", TAINT_READ, EFFECT_NO_SCHEDULE, 1},
        {":NoExecute", TAINT_READ, EFFECT_NO_EXECUTE, 0},
        {"x:PreferNoSchedule", TAINT_READ, EFFECT_PREFER_NO_SCHEDULE, 1},
        {"NoSchedule", TAINT_DROPPED, EFFECT_NO_SCHEDULE, 0},
        {"true", TAINT_DROPPED, EFFECT_UNKNOWN, 4},
        {"", TAINT_DROPPED, EFFECT_UNKNOWN, 0},
        {"x:", TAINT_DROPPED, EFFECT_UNKNOWN, 1},
        {"x:PREFER_NO_SCHEDULE", TAINT_DROPPED, EFFECT_PREFER_NO_SCHEDULE, 1},
        {"x: NoExecute", TAINT_DROPPED, EFFECT_NO_EXECUTE, 1},
        {"a:b:NoSchedule", TAINT_INERT, EFFECT_NO_SCHEDULE, 1},
        {"x:NoSchedule ", TAINT_INERT, EFFECT_NO_SCHEDULE, 1},
        {"x:NoSchedule,x:NoExecute", TAINT_INERT, EFFECT_NO_SCHEDULE, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t length;
        if (autoscaler_read_taint(cases[i].value) != cases[i].reading ||
            autoscaler_guess_taint(cases[i].value, &length) != cases[i].meant || length != cases[i].length)
            fail_msg("%s", cases[i].value);
    }
}

static void expect(bool (*is_valid)(const char *), bool valid, const char *const *texts)
{
    for (; *texts; texts++)
        if (is_valid(*texts) != valid)
            fail_msg("\"%s\"", *texts);
}

#define EXPECT(is_valid, valid, ...) expect(is_valid, valid, (const char *const[]){__VA_ARGS__, NULL})

static void quantities(UNUSED void **state)
{
    EXPECT(autoscaler_quantity_is_valid, true, "0", "20Gi", "20G", "1.5Ti", ".5", "5.", "+1k", "500m", "1E", "1e9",
           "12E-3", "1e+3");
    EXPECT(autoscaler_quantity_is_valid, false, "", "20GB", "20gi", "20 Gi", " 1", "1K", "-1", ".", "1e", "1e1.5",
           "1.2.3", "many");
}

static void options(UNUSED void **state)
{
    assert_null(autoscaler_find_option("scaleDownUnneededTime"));
    bool (*is_valid)(const char *) = autoscaler_find_option("scaledownutilizationthreshold")->is_valid;
    EXPECT(is_valid, true, "0.5", ".5", "1", "-1", "5e-1");
    EXPECT(is_valid, false, "", "50%", " 0.5", "0,5", "1e999");

    is_valid = autoscaler_find_option("scaledownunreadytime")->is_valid;
    EXPECT(is_valid, true, "0", "10m", "1h30m0s", "1.5h", "-5ms", "3\u00b5s");
    EXPECT(is_valid, false, "", "600", "1d", "10min", "10 m", "1h30", "m");

    is_valid = autoscaler_find_option("ignoredaemonsetsutilization")->is_valid;
    EXPECT(is_valid, true, "true", "False", "1");
    EXPECT(is_valid, false, "", "yes", "tRUE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_read_as_the_autoscaler_reads_them),
        cmocka_unit_test(near_misses_are_told_from_other_keys),
        cmocka_unit_test(taint_values_are_read_and_their_meaning_guessed),
        cmocka_unit_test(quantities),
        cmocka_unit_test(options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
