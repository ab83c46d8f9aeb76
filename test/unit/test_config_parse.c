#include "ekstagd/config/config.h"
#include "ekstagd/config/print.h"
#include "ekstagd/config/warnings.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define PROD "clusters: [prod]\n"
#define ROLE "arn:aws:iam::111122223333:role/team/ekstagd"
#define CONFIG CLEANUP(free_config) struct config *
#define NO_FLAGS ((struct overrides){0})

static const char everything[] =
    "targets:\n"
    "- {regions: [us-east-1, eu-west-1, us-east-1], clusters: [prod, 'staging-*'], profile: main}\n"
    "- {clusters: ['*'], role_arn: '" ROLE "', external_id: '0042'}\n"
    "owner: blue\n"
    "interval: 1.5s\n"
    "refresh: 1m30s\n"
    "rate_limit: {eks: 0.5, ec2: 20}\n"
    "protected_keys: ['access:*']\n"
    "listen: '[::1]:9464'\n"
    "defaults:\n"
    "  labels: true\n"
    "  tags: {enabled: true, prefix: 'ng: ', include: ['cost-*'], exclude: [cost-x], propagate_at_launch: true}\n"
    "  hints: true\n"
    "  extra_tags: {a: 010, b: 'null', c: '', Name: {value: '${group} $$', propagate_at_launch: true}}\n"
    "  running: [volumes, instances]\n"
    "  on_conflict: adopt\n"
    "  policy: upsert-only\n"
    "groups:\n"
    "- {match: {cluster: prod, name: 'gpu-*'}, labels: false, taints: true, running: [], policy: sync}\n"
    "- {match: {kind: self-managed}, extra_tags: {a: ~, '<<': \"\\e[0m \\\"\\\\ \\u00e9\\n\", 'null': no}}\n"
    "- {match: {kind: auto-mode}, cluster_tags: true, running: [launch_templates], on_conflict: overwrite}\n";

static void free_config(struct config **config)
{
    config_free(*config);
}

static struct config *try_load(const char *text, struct overrides overrides, struct error *error)
{
    CLEANUP(buf_done) struct buf content = {0};
    if (text) {
        buf_puts(&content, text);
        overrides.file = (struct override){"f", "--config"};
    }
    return config_parse(text ? &content : NULL, &overrides, error);
}

static struct config *load(const char *text, struct overrides overrides)
{
    struct error error;
    struct config *config = try_load(text, overrides, &error);
    if (!config)
        fail_msg("%s\ngave: %s", text ? text : "no file", error.message);
    return config;
}

static void assert_refused(const char *text, struct overrides overrides, const char *expected)
{
    struct error error = {.message = "no error"};
    CONFIG config = try_load(text, overrides, &error);
    if (config || !strstr(error.message, expected))
        fail_msg("%.200s\ngave: %s\nwanted: %s", text ? text : "no file", error.message, expected);
}

static void assert_list(const struct strvec *list, const char *expected)
{
    CLEANUP(buf_done) struct buf joined = {0};
    VEC_EACH (item, list)
        buf_printf(&joined, "%s%s", joined.len ? " " : "", *item);
    assert_string_equal(buf_str(&joined), expected);
}

static struct overrides with_cluster(void)
{
    static char *names[] = {"flagged"};
    return (struct overrides){.clusters = {names, 1, 1}, .clusters_origin = "--cluster"};
}

static void assert_is_everything(const struct config *config)
{
    const struct target_config *targets = config->targets.items;
    assert_int_equal(config->targets.len, 2);
    assert_list(&targets[0].regions, "eu-west-1 us-east-1");
    assert_list(&targets[0].clusters, "prod staging-*");
    assert_string_equal(targets[0].profile, "main");
    assert_list(&targets[1].regions, "");
    assert_string_equal(targets[1].role_arn, ROLE);
    assert_string_equal(targets[1].external_id, "0042");
    assert_string_equal(config->owner, "blue");
    assert_true(config->interval == 1.5 && config->refresh == 90);
    assert_true(config->rates[SERVICE_EKS] == 0.5 && config->rates[SERVICE_AUTOSCALING] == 5 &&
                config->rates[SERVICE_EC2] == 20);
    assert_list(&config->protected_keys, "access:*");
    assert_string_equal(config->listen, "[::1]:9464");
}

static void assert_has_every_rule(const struct policy_rules *rules)
{
    struct policy web, gpu, workers, pool;
    policy_resolve(rules, KIND_MANAGED, &(struct placeholders){.cluster = "prod", .group = "web"}, &web);
    policy_resolve(rules, KIND_MANAGED, &(struct placeholders){.cluster = "prod", .group = "gpu-a"}, &gpu);
    policy_resolve(rules, KIND_SELF_MANAGED, &(struct placeholders){.cluster = "prod", .group = "workers"}, &workers);
    policy_resolve(rules, KIND_AUTO_MODE, &(struct placeholders){.cluster = "prod", .group = "pool"}, &pool);

    const struct source_policy *tags = &web.sources[SOURCE_TAGS];
    assert_true(web.sources[SOURCE_LABELS].enabled && web.sources[SOURCE_HINTS].enabled && tags->enabled &&
                tags->launch);
    assert_string_equal(tags->prefix, "ng: ");
    assert_list(tags->include, "cost-*");
    assert_list(tags->exclude, "cost-x");
    assert_int_equal(web.running, RUNNING_BIT(RESOURCE_INSTANCE) | RUNNING_BIT(RESOURCE_VOLUME));
    assert_true(web.upsert_only && web.on_conflict == CONFLICT_ADOPT);
    assert_true(gpu.sources[SOURCE_TAINTS].enabled && !gpu.sources[SOURCE_LABELS].enabled);
    assert_true(!gpu.running && !gpu.upsert_only && gpu.on_conflict == CONFLICT_ADOPT);
    assert_true(pool.sources[SOURCE_CLUSTER_TAGS].enabled && pool.on_conflict == CONFLICT_OVERWRITE);
    assert_int_equal(pool.running, RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE));
    assert_string_equal(web.extra_tags.items[1]->value, "010");

    CLEANUP(buf_done) struct buf extra = {0};
    VEC_EACH (tag, &workers.extra_tags)
        buf_printf(&extra, "%s=%s%s;", (*tag)->key, (*tag)->value, (*tag)->launch ? "!" : "");
    assert_string_equal(buf_str(&extra), "<<=\033[0m \"\\ \xc3\xa9\n;Name=${group} $$!;b=null;c=;null=no;");
    policy_done(&web);
    policy_done(&gpu);
    policy_done(&workers);
    policy_done(&pool);
}

static void every_key_is_read(UNUSED void **state)
{
    CONFIG config = load(everything, NO_FLAGS);
    assert_is_everything(config);
    assert_has_every_rule(&config->rules);
    assert_string_equal(config->rules.defaults.sources[SOURCE_LABELS].enabled_origin, "f:11");
}

static void what_is_printed_reads_back_the_same(UNUSED void **state)
{
    CONFIG original = load(everything, NO_FLAGS);
    for (int json = 0; json <= 1; json++) {
        CLEANUP(buf_done) struct buf text = {0};
        (json ? config_print_json : config_print_yaml)(original, &text);
        assert_null(strchr(buf_str(&text), '\033'));
        CONFIG again = load(buf_str(&text), NO_FLAGS);
        assert_is_everything(again);
        assert_has_every_rule(&again->rules);
    }
}

static void defaults_hold_without_a_file_and_for_blank_sections(UNUSED void **state)
{
    static const char *const files[] = {
        NULL, "{}", "rate_limit:\nprotected_keys:\nlisten: ''\ngroups:\ndefaults:\n  extra_tags:\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CONFIG config = load(files[i], with_cluster());
        assert_list(&config->targets.items[0].clusters, "flagged");
        assert_list(&config->targets.items[0].regions, "");
        assert_string_equal(config->owner, "default");
        assert_true(config->interval == 15 && config->refresh == 60);
        assert_true(config->rates[SERVICE_EKS] == 10 && config->rates[SERVICE_AUTOSCALING] == 5 &&
                    config->rates[SERVICE_EC2] == 5);
        assert_null(config->listen);
    }
}

static void a_wrong_shape_is_refused_with_its_place(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"[prod]", "f:1:1: top level: expected a map"},
        {"owner: a", "f:1:1: no cluster is named: set --cluster"},
        {"owner: a\nclusters: []", "f:2:11: no cluster is named"},
        {"cluster: [prod]", "f:1:1: top level: unknown key \"cluster\"; did you mean \"clusters\"?"},
        {PROD "labels: true", "(valid: clusters, exclude_clusters,"},
        {"clusters: prod", "f:1:11: clusters: expected a list"},
        {"clusters: [[prod]]", "f:1:12: clusters: expected a single value, but found a list"},
        {PROD "region:", "region: expected a single value, but found nothing"},
        {PROD "owner: null", "f:2:8: owner: expected a single value, but found null"},
        {PROD "rate_limit: {asg: 1}", "f:2:14: rate_limit: unknown key \"asg\" (valid: eks,"},
        {PROD "defaults: {tags: {propagate: true}}", "did you mean \"propagate_at_launch\"?"},
        {PROD "defaults: {match: {}}", "defaults: unknown key \"match\""},
        {PROD "defaults: {labels: maybe}", "f:2:20: labels: expected true or false"},
        {PROD "defaults: {labels: [a]}", "labels: expected a map"},
        {PROD "defaults: {hints: {enabled: true}}", "hints: expected true or false"},
        {PROD "defaults: {tags: {include: ['']}}", "include: cannot be empty"},
        {PROD "defaults: {tags: {prefix: \"a\\n\"}}", "control character"},
        {PROD "defaults: {policy: upsert_only}", "did you mean \"upsert-only\"?"},
        {PROD "defaults: {running: [instance]}",
         "f:2:22: running: unknown value \"instance\"; did you mean \"instances\"?"},
        {PROD "defaults: {running: [auto_scaling_groups]}", "unknown value"},
        {PROD "defaults: {running: true}", "running: expected a list"},
        {PROD "defaults: {extra_tags: null}", "extra_tags: expected a map"},
        {PROD "defaults: {extra_tags: {'': a}}", "cannot be empty"},
        {PROD "defaults:\n extra_tags:\n  colour: #fff", "colour: no value; write \"\""},
        {PROD "defaults: {extra_tags: {a: [b]}}", "a: expected a single value"},
        {PROD "defaults: {extra_tags: {a: {propagate_at_launch: true}}}", "\"value\" is missing"},
        {PROD "defaults: {extra_tags: {a: '${name}'}}", "f:2:28: a: \"${name}\" has an unknown"},
        {PROD "groups: {match: {}}", "groups: expected a list"},
        {PROD "groups:\n- match:\n  labels: true", "match: expected a map"},
        {PROD "groups: [{match: {kind: auto}}]", "did you mean \"auto-mode\"?"},
        {PROD "groups: [{match: {kind: self-managed}, labels: true}]", "f:2:48: labels: groups of kind self-managed"},
        {PROD "groups: [{match: {kind: auto-mode}, hints: true}]", "hints: groups of kind auto-mode"},
        {PROD "groups: [{running: [launch_templates]}]", "for kind auto-mode alone"},
        {PROD "targets: [{clusters: [a]}]", "f:1:11: clusters: cannot stand beside \"targets\""},
        {"region: eu-west-1\ntargets: [{clusters: [a]}]", "region: cannot stand beside"},
        {"targets: []", "the list is empty"},
        {"targets: [{regions: [eu-west-1]}]", "f:1:11: this target names no cluster"},
        {"targets: [{clusters: [a], regions: []}]", "regions: name one"},
        {"targets: [{clusters: [a], region: eu-west-1}]", "did you mean \"regions\"?"},
        {"targets: [{clusters: [a], external_id: abc}]", "needs a role_arn"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], NO_FLAGS, cases[i][1]);
    assert_refused(NULL, NO_FLAGS, "set --cluster, EKSTAGD_CLUSTER, or \"clusters\"");
}

static void values_are_checked(UNUSED void **state)
{
    static const struct {
        const char *before, *after, *good[5], *bad[10];
    } cases[] = {
        {"clusters: ['", "']", {"My_cluster-1", "*", "a?"}, {"", "-a", "a b", "a/b", "arn:aws:eks"}},
        {PROD "region: '",
         "'",
         {"us-gov-west-1", "eusc-de-east-1"},
         {"", "eu-west-1a", "EU-WEST-1", "eu-1", "eu-west-", "a.b/c-west-1"}},
        {PROD "owner: '",
         "'",
         {"a-1", "12345678901234567890123456789012"},
         {"", "A", "a:b", "123456789012345678901234567890123"}},
        {PROD "interval: '",
         "'",
         {"100ms", "0.1s", "168h"},
         {"", "15", "99ms", "169h", "-1s", "1e3s", "infs", "1 s", "1d", "1.2.3s"}},
        {PROD "rate_limit: {eks: '", "'}", {"0.1", "1000"}, {"", "0", "-1", "nan", "5/s", "0x10", "1,5", "1000001"}},
        {PROD "listen: '",
         "'",
         {"", "localhost:0", "[::]:65535"},
         {"9464", ":9464", "a:", "a:65536", "::1:80", "[x]:80", "[:80", "http://a:80"}},
        {"targets: [{clusters: [a], role_arn: '",
         "'}]",
         {"arn:aws-cn:iam::111122223333:role/a"},
         {"", "a", "arn:aws:iam::1111:role/a", "arn:aws:iam::111122223333:user/a", "arn:aws:iam::111122223333:role/",
          "arn:aws:iam::111122223333:role/team/"}},
        {"targets: [{clusters: [a], role_arn: '" ROLE "', external_id: '", "'}]", {"a:b/c"}, {"a", "a b"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t j = 0; j < COUNT_OF(cases[i].good) && cases[i].good[j]; j++) {
            AUTO_FREE char *text = xasprintf("%s%s%s", cases[i].before, cases[i].good[j], cases[i].after);
            config_free(load(text, NO_FLAGS));
        }
        for (size_t j = 0; j < COUNT_OF(cases[i].bad) && cases[i].bad[j]; j++) {
            AUTO_FREE char *text = xasprintf("%s%s%s", cases[i].before, cases[i].bad[j], cases[i].after);
            assert_refused(text, NO_FLAGS, strchr(text, '\n') ? "f:2:" : "f:1:");
        }
    }
}

static void overrides_beat_the_file(UNUSED void **state)
{
    struct overrides flags = with_cluster();
    flags.region = (struct override){"us-east-2", "--region"};
    flags.profile = (struct override){"ops", "--profile"};
    flags.owner = (struct override){"green", "--owner"};
    flags.interval = (struct override){"250ms", "--interval"};
    flags.refresh = (struct override){"1h", "--refresh"};
    flags.listen = (struct override){"", "--listen"};
    flags.label_prefix = (struct override){"", "--label-prefix"};
    flags.taint_prefix = (struct override){"t/", "EKSTAGD_TAINT_PREFIX"};
    CONFIG config = load(PROD "region: eu-west-1\nowner: blue\nlisten: a:1\ndefaults: {labels: {prefix: l/}}", flags);
    assert_list(&config->targets.items[0].clusters, "flagged");
    assert_list(&config->targets.items[0].regions, "us-east-2");
    assert_string_equal(config->targets.items[0].profile, "ops");
    assert_string_equal(config->owner, "green");
    assert_true(config->interval == 0.25 && config->refresh == 3600);
    assert_null(config->listen);
    assert_string_equal(config->rules.defaults.sources[SOURCE_LABELS].prefix, "");
    assert_string_equal(config->rules.defaults.sources[SOURCE_TAINTS].prefix_origin, "EKSTAGD_TAINT_PREFIX");
}

static void no_flag_redirects_targets(UNUSED void **state)
{
    assert_refused(everything, with_cluster(), "--cluster cannot be combined with \"targets\"");
    assert_refused(everything, (struct overrides){.region = {"eu-west-1", "EKSTAGD_REGION"}}, "EKSTAGD_REGION cannot");
    CONFIG config = load(everything, (struct overrides){.profile = {"ops", "--profile"}});
    assert_string_equal(config->targets.items[0].profile, "main");
    assert_string_equal(config->targets.items[1].profile, "ops");
}

static void propagate_replaces_what_the_defaults_enable(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"taints, cluster_tags", "extra_tags taints cluster_tags"}, {"extra_tags", "extra_tags"}, {"none", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CONFIG config = load(everything, (struct overrides){.propagate = {cases[i][0], "--propagate"}});
        CLEANUP(policy_done) struct policy policy;
        CLEANUP(strvec_done) struct strvec enabled = {0};
        policy_resolve(&config->rules, KIND_MANAGED, &(struct placeholders){.cluster = "prod", .group = "web"},
                       &policy);
        for (enum source source = 0; source < SOURCE_COUNT; source++)
            if (policy.sources[source].enabled)
                strvec_add(&enabled, source_name(source));
        assert_list(&enabled, cases[i][1]);
        assert_true(config->rules.groups.items[0].sources[SOURCE_TAINTS].enabled);
    }
}

static void a_bad_override_is_named(UNUSED void **state)
{
    static const struct {
        struct overrides flags;
        const char *message;
    } cases[] = {
        {{.propagate = {"lables", "P"}}, "P: unknown source \"lables\"; did you mean \"labels\"?"},
        {{.propagate = {"", "P"}}, "P: unknown source \"\""},
        {{.propagate = {"none,labels", "P"}}, "P: \"none\" cannot be combined"},
        {{.propagate = {"extra_tags", "P"}}, "P: extra_tags come from a file"},
        {{.file = {"", "C"}}, "C: cannot be empty"},
        {{.region = {"mars", "R"}}, "R: \"mars\" is not a region"},
        {{.refresh = {"5", "R"}}, "R: \"5\" is not a duration"},
        {{.label_prefix = {"\xff", "L"}}, "is not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(overrides_check(&cases[i].flags, &error));
        assert_non_null(strstr(error.message, cases[i].message));
    }
}

static void settings_without_effect_are_warned_of(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {PROD "defaults: {tags: {include: [a]}}", "f:2: tags.include has no effect: tags is never enabled"},
        {PROD "defaults: {tags: {exclude: [a]}}", "tags.exclude has no effect"},
        {PROD "groups: [{labels: {prefix: a/}}]", "labels.prefix has no effect"},
        {PROD "defaults: {tags: {propagate_at_launch: true}}", "tags.propagate_at_launch has no effect"},
        {PROD "defaults: {tags: {include: [a]}}\ngroups: [{tags: true}]", NULL},
        {PROD "defaults: {tags: {prefix: '', include: ['*'], exclude: []}}", NULL},
        {PROD "defaults: {tags: {enabled: true, include: []}}", "lets no key through"},
        {PROD "defaults: {tags: {enabled: true, prefix: 'AWS:x'}}", "makes every key a protected one"},
        {PROD "groups: [{match: {kind: self-managed}, hints: true, labels: {prefix: a/}}]", "have no such source"},
        {PROD "defaults: {labels: true}\ngroups: [{match: {kind: self-managed}}]", "f:3: this rule adds no tag"},
        {PROD "groups: [{match: {cluster: 'stag*'}}]", "f:2: this rule never matches"},
        {PROD "groups: [{match: {cluster: 'p*'}}]", NULL},
        {"clusters: ['prod-*']\ngroups: [{match: {cluster: prod}}]", "never matches"},
        {"clusters: ['prod-*']\ngroups: [{match: {cluster: 'test-*'}}]", "never matches"},
        {"clusters: ['*-us']\ngroups: [{match: {cluster: '*-eu'}}]", "never matches"},
        {"clusters: ['prod-*']\ngroups: [{match: {cluster: '*-eu'}}]", NULL},
        {PROD "defaults: {tags: true, running: [instances]}", "running adds no tag"},
        {PROD "defaults: {running: [instances]}\ngroups: [{extra_tags: {a: {value: b, propagate_at_launch: true}}}]",
         NULL},
        {PROD "defaults: {running: [launch_templates]}", "launch_templates only removes tags"},
        {PROD "groups: [{match: {kind: auto-mode}, cluster_tags: true}]", "so it needs \"running\""},
        {PROD "groups: [{match: {kind: auto-mode}, cluster_tags: true, running: [instances]}]", NULL},
        {PROD "groups: [{match: {kind: auto-mode}, running: [volumes], cluster_tags: {enabled: true, "
              "propagate_at_launch: true}}]",
         "get every desired tag"},
        {PROD "defaults: {extra_tags: {'eks:a': b}}", "its key is protected"},
        {PROD "protected_keys: ['t*']\ndefaults: {extra_tags: {team: b}}",
         "f:3: the extra tag \"team\" is never written"},
        {PROD "defaults: {extra_tags: {k8s.io/cluster-autoscaler/enabled: true}}", "its key is protected"},
        {PROD "groups: [{match: {kind: self-managed}, extra_tags: {k8s.io/cluster-autoscaler/enabled: true}}]", NULL},
        {PROD "defaults: {extra_tags: {" NODE_TEMPLATE_PREFIX "label/cluster-name: a}}", "would mislead"},
        {PROD "defaults: {extra_tags: {a: \"\\a\"}}", "its value is too long, or has a character"},
        {PROD "groups: [{extra_tags: {a: null}}, {extra_tags: {a: b}}]", "no earlier level sets it"},
        {PROD "groups: [{extra_tags: {a: b}}, {extra_tags: {a: null}}]", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CONFIG config = load(cases[i][0], NO_FLAGS);
        CLEANUP(strvec_done) struct strvec warnings = {0};
        config_warnings(config, &warnings);
        if (cases[i][1] ? warnings.len != 1 || !strstr(warnings.items[0], cases[i][1]) : warnings.len != 0)
            fail_msg("%s\ngave %zu warnings: %s", cases[i][0], warnings.len, warnings.len ? warnings.items[0] : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_read),
        cmocka_unit_test(what_is_printed_reads_back_the_same),
        cmocka_unit_test(defaults_hold_without_a_file_and_for_blank_sections),
        cmocka_unit_test(a_wrong_shape_is_refused_with_its_place),
        cmocka_unit_test(values_are_checked),
        cmocka_unit_test(overrides_beat_the_file),
        cmocka_unit_test(no_flag_redirects_targets),
        cmocka_unit_test(propagate_replaces_what_the_defaults_enable),
        cmocka_unit_test(a_bad_override_is_named),
        cmocka_unit_test(settings_without_effect_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
