/* The parts from which a policy is made. Whole policies are evaluated in e2e/test_iam_policy.py. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/needs.h"
#include "ekstagd/iam/policy.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define P NODE_TEMPLATE_PREFIX

static struct config *parse(const char *yaml)
{
    CLEANUP(buf_done) struct buf text = {0};
    buf_puts(&text, yaml);
    struct error error;
    struct config *config = config_parse(&text, &(struct overrides){.file = {"test.yaml", "--config"}}, &error);
    if (!config)
        fail_msg("%s", error.message);
    return config;
}

static void put_list(struct buf *out, const char *name, const struct strvec *list)
{
    VEC_EACH (item, list)
        buf_printf(out, "%s%s%s", item == list->items ? name : "", *item,
                   item + 1 < list->items + list->len ? "," : " ");
}

static void expect_reach(const char *rules, enum group_kind kind, const char *clusters, const char *expected)
{
    AUTO_FREE char *yaml = xasprintf("{clusters: ['*'], %s}", rules);
    struct config *config = parse(yaml);
    CLEANUP(needs_done) struct needs reach;
    needs_of_kind(&config->rules, kind, clusters, &reach);
    config_free(config);

    CLEANUP(buf_done) struct buf text = {0};
    put_list(&text, "names=", &reach.names);
    put_list(&text, "keys=", &reach.keys);
    put_list(&text, "launch=", &reach.launch_keys);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (reach.running & RUNNING_BIT(type))
            buf_printf(&text, "%s ", resource_type_name(type));
    buf_printf(&text, "%s%s%s", reach.reads_cluster ? "cluster " : "", reach.reads_template ? "template " : "",
               reach.removes ? "" : "upsert ");
    assert_string_equal(buf_str(&text), expected);
}

#define LAUNCHED(key) "'" key "': {value: v, propagate_at_launch: true}"
#define BASE                                                                                                           \
    "defaults: {tags: {enabled: true, prefix: a/, include: [x], propagate_at_launch: true}, policy: upsert-only, "     \
    "running: [instances], extra_tags: {" LAUNCHED("e") ", f: v}}, "
#define CHANGE                                                                                                         \
    "tags: {prefix: b/, include: [y], propagate_at_launch: false}, policy: sync, running: [volumes], "                 \
    "extra_tags: {e: v, f: null}}]"

static void a_certain_rule_replaces_and_any_other_adds(UNUSED void **state)
{
    const char *replaced = "names=* keys=e,b/y volumes ";
    const char *added = "names=* keys=e,f,a/x,a/y,b/x,b/y launch=e,a/x,a/y,b/x,b/y instances volumes template ";
    const char *untouched = "names=* keys=e,f,a/x launch=e,a/x instances template upsert ";
    expect_reach(BASE "groups: [{match: {name: '*'}, " CHANGE, KIND_MANAGED, "prod", replaced);
    expect_reach(BASE "groups: [{match: {cluster: 'p*'}, " CHANGE, KIND_MANAGED, "prod", replaced);
    expect_reach(BASE "groups: [{match: {cluster: 'p*'}, " CHANGE, KIND_MANAGED, "p*", replaced);
    expect_reach(BASE "groups: [{match: {cluster: prod}, " CHANGE, KIND_MANAGED, "p*", added);
    expect_reach("defaults: {extra_tags: {a: v}}, groups: [{match: {name: gpu}, extra_tags: {a: w}}]", KIND_MANAGED,
                 "prod", "names=* keys=a ");
    expect_reach(BASE "groups: [{match: {name: gpu}, " CHANGE, KIND_MANAGED, "prod", added);
    expect_reach(BASE "groups: [{match: {cluster: 's*'}, " CHANGE, KIND_MANAGED, "p*", untouched);
}

static void only_the_groups_that_a_rule_names_get_its_tags(UNUSED void **state)
{
    expect_reach("groups: [{match: {name: 'a*'}, hints: true}, {match: {name: b}, tags: {prefix: ''}}]", KIND_MANAGED,
                 "prod", "names=a* keys=" P "label/*," P "taint/*," P "resources/* template ");
    expect_reach("defaults: {cluster_tags: true, running: [volumes, launch_templates]}", KIND_SELF_MANAGED, "prod",
                 "volumes ");
    expect_reach("defaults: {cluster_tags: true, labels: true}, groups: [{match: {kind: self-managed, name: $a}}]",
                 KIND_SELF_MANAGED, "prod", "names=${$}a keys=* cluster ");
}

static void a_template_is_read_wherever_a_key_has_the_launch_flag(UNUSED void **state)
{
    expect_reach("groups: [{match: {kind: self-managed}, extra_tags: {" LAUNCHED("a") "}}]", KIND_SELF_MANAGED, "prod",
                 "names=* keys=a launch=a template ");
    expect_reach("groups: [{match: {kind: self-managed}, extra_tags: {a/b: v}}]", KIND_SELF_MANAGED, "prod",
                 "names=* keys=a/b ");
    expect_reach("groups: [{match: {kind: self-managed}, extra_tags: {" LAUNCHED("a/b") "}}]", KIND_SELF_MANAGED,
                 "prod", "names=* keys=a/b launch=a/b template ");
    expect_reach("groups: [{match: {kind: self-managed}, cluster_tags: {enabled: true, propagate_at_launch: true}}]",
                 KIND_SELF_MANAGED, "prod", "names=* keys=* launch=* cluster template ");
    expect_reach("defaults: {extra_tags: {" LAUNCHED("a/b") "}}", KIND_MANAGED, "prod",
                 "names=* keys=a/b launch=a/b template ");
}

static void pools_get_tags_only_through_a_rule_and_are_cleaned_without_one(UNUSED void **state)
{
    expect_reach("defaults: {running: [instances]}", KIND_AUTO_MODE, "prod", "instances cluster ");
    expect_reach("defaults: {cluster_tags: true}", KIND_AUTO_MODE, "prod", "");
    expect_reach("defaults: {running: [instances]}, groups: [{match: {kind: auto-mode}}]", KIND_AUTO_MODE, "prod",
                 "names=* instances cluster ");
}

static void patterns(UNUSED void **state)
{
    AUTO_FREE char *pattern = iam_pattern("a*?${b}", "c*?$");
    assert_string_equal(pattern, "a${*}${?}${$}{b}c*?${$}");

    static const struct {
        const char *left, *right;
        bool overlap;
    } cases[] = {{"a", "a", true},    {"a", "ab", false},    {"ab", "*b", true},    {"ab", "*c", false},
                 {"a*", "ab*", true}, {"ab*", "ac*", false}, {"ab", "a${$}", true}, {"b", "a${$}", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(iam_patterns_may_overlap(cases[i].left, cases[i].right), cases[i].overlap);
        assert_int_equal(iam_patterns_may_overlap(cases[i].right, cases[i].left), cases[i].overlap);
    }
}

struct sketch {
    const char *action, *resource;
    enum iam_operator test;
    const char *key, *value;
};

static void add_sketch(struct statements *statements, struct sketch sketch)
{
    struct statement statement = {.purpose = "Set"};
    strvec_add(&statement.actions, sketch.action);
    strvec_add(&statement.resources, sketch.resource);
    if (sketch.key)
        statement_require(&statement, sketch.test, sketch.key, sketch.value);
    statements_add(statements, &statement);
}

static void statements_are_folded_only_if_that_allows_nothing_more(UNUSED void **state)
{
    static const struct {
        struct sketch first, second;
        size_t statements, resources, values;
    } cases[] = {
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "r", IAM_LIKE, "k", "v"}, 1, 1, 1},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "s", IAM_LIKE, "k", "v"}, 1, 2, 1},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "r", IAM_LIKE, "k", "w"}, 1, 1, 2},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "s", IAM_LIKE, "k", "w"}, 2, 1, 1},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"b", "r", IAM_LIKE, "k", "v"}, 2, 1, 1},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "r", IAM_LIKE, "l", "v"}, 2, 1, 1},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "r", IAM_ALL_LIKE, "k", "v"}, 2, 1, 1},
        {{"a", "r", IAM_LIKE, "k", "v"}, {"a", "r", IAM_LIKE, NULL, NULL}, 2, 1, 1},
        {{"a", "r", IAM_NONE_LIKE, "k", "v"}, {"a", "r", IAM_NONE_LIKE, "k", "w"}, 2, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(statements_done) struct statements statements = {0};
        add_sketch(&statements, cases[i].first);
        add_sketch(&statements, cases[i].second);
        assert_int_equal(statements.len, cases[i].statements);
        assert_int_equal(statements.items->resources.len, cases[i].resources);
        assert_int_equal(statements.items->conditions.items->values.len, cases[i].values);
    }
}

#define DISK "arn:*:ec2:*:*:volume/*"
#define NODE "arn:*:ec2:*:*:instance/*"
#define LOG "arn:*:logs:*:*:log-group:a"

static void condensing_allows_nothing_more_and_nothing_less(UNUSED void **state)
{
    static const struct {
        struct sketch first, second;
        const char *expected;
    } cases[] = {
        {{"ec2:A", DISK, IAM_LIKE, "k", "v"}, {"logs:B", LOG, IAM_LIKE, "k", "v"}, "ec2:A,logs:B v ;"},
        {{"ec2:A", DISK, IAM_LIKE, "k", "v"}, {"logs:B", LOG, IAM_LIKE, "k", "w"}, "ec2:A v ;logs:B w ;"},
        {{"ec2:A", DISK, IAM_LIKE, "k", "v"}, {"ec2:B", NODE, IAM_LIKE, "k", "v"}, "ec2:A v ;ec2:B v ;"},
        {{"ec2:A", DISK, IAM_LIKE, "k", "v"}, {"ec2:B", DISK, IAM_LIKE, "k", "v"}, "ec2:A,ec2:B v ;"},
        {{"ec2:A", "*", IAM_LIKE, "k", "v"}, {"logs:B", LOG, IAM_LIKE, "k", "v"}, "ec2:A v ;logs:B v ;"},
        {{"ec2:A", DISK, IAM_NONE_LIKE, "k", "v"}, {"ec2:A", DISK, IAM_LIKE, NULL, NULL}, "ec2:A ;"},
        {{"ec2:A", DISK, IAM_LIKE, NULL, NULL}, {"ec2:A", DISK, IAM_NULL, "k", "true"}, "ec2:A ;"},
        {{"ec2:A", DISK, IAM_LIKE, NULL, NULL}, {"ec2:A", NODE, IAM_LIKE, "k", "v"}, "ec2:A ;ec2:A v ;"},
        {{"ec2:A", DISK, IAM_NONE_LIKE, "k", "v"}, {"ec2:A", DISK, IAM_NONE_LIKE, "k", "w"}, "ec2:A v ;ec2:A w ;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(statements_done) struct statements statements = {0};
        add_sketch(&statements, cases[i].first);
        add_sketch(&statements, cases[i].second);
        statements_condense(&statements);
        CLEANUP(buf_done) struct buf text = {0};
        VEC_EACH (statement, &statements) {
            put_list(&text, "", &statement->actions);
            VEC_EACH (condition, &statement->conditions)
                put_list(&text, "", &condition->values);
            buf_putc(&text, ';');
        }
        assert_string_equal(buf_str(&text), cases[i].expected);
    }
}

static void a_shared_action_gives_no_other_action_its_resources(UNUSED void **state)
{
    CLEANUP(statements_done) struct statements statements = {0};
    add_sketch(&statements, (struct sketch){"ec2:A", DISK, IAM_LIKE, "k", "v"});
    strvec_add(&statements.items[0].actions, "ec2:B");
    add_sketch(&statements, (struct sketch){"ec2:A", NODE, IAM_LIKE, "k", "v"});
    statements_condense(&statements);
    assert_int_equal(statements.len, 2);
}

static const char *test_partition(UNUSED const char *region)
{
    return "aws";
}

/* The clusters that the first of two roles in one account may read. */
static void expect_shared(const char *own_regions, const char *other_regions, const char *expected)
{
    AUTO_FREE char *yaml = xasprintf("targets: [{clusters: [a], role_arn: 'arn:aws:iam::111122223333:role/a' %s},"
                                     "{clusters: [b], role_arn: 'arn:aws:iam::111122223333:role/b' %s},"
                                     "{clusters: [c], profile: c}]",
                                     own_regions, other_regions);
    struct config *config = parse(yaml);
    CLEANUP(iam_identities_done) struct iam_identities identities = {0};
    iam_build(config, &(struct iam_options){.read_only = true, .partition_of = test_partition}, &identities);
    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (statement, &identities.items[1].statements)
        VEC_EACH (resource, &statement->resources)
            if (strstr(*resource, ":cluster/"))
                buf_printf(&text, "%s%s", text.len ? "," : "", *resource);
    config_free(config);
    assert_int_equal(identities.len, 4);
    assert_string_equal(buf_str(&text), expected);
}

#define WEST "arn:aws:eks:eu-west-1:111122223333:cluster/"

static void roles_that_lead_to_one_place_may_do_each_others_work(UNUSED void **state)
{
    const char *west = ", regions: [eu-west-1]";
    expect_shared(west, ", regions: [eu-west-1, us-east-1]", WEST "a," WEST "b");
    expect_shared(west, ", regions: [us-east-1]", WEST "a");
    expect_shared(west, "", WEST "a," WEST "b");
    expect_shared("", west, "arn:*:eks:*:111122223333:cluster/a," WEST "b");
}

static void a_statement_admits_only_tags_that_meet_each_condition_on_them(UNUSED void **state)
{
    CLEANUP(statements_done) struct statements statements = {0};
    struct statement *statement = VEC_PUSH(&statements);
    statement_require(statement, IAM_LIKE, RESOURCE_TAG "cluster", "p*");
    statement_require(statement, IAM_NULL, RESOURCE_TAG "group", "true");
    statement_require(statement, IAM_LIKE, "aws:RequestedRegion", "eu-west-1");
    CLEANUP(tagset_done) struct tagset tags = {0};
    assert_false(statement_admits_tags(statement, &tags));
    tagset_put(&tags, "cluster", "dev", false);
    assert_false(statement_admits_tags(statement, &tags));
    tagset_put(&tags, "cluster", "prod", false);
    assert_true(statement_admits_tags(statement, &tags));
    tagset_put(&tags, "group", "", false);
    assert_false(statement_admits_tags(statement, &tags));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_statement_admits_only_tags_that_meet_each_condition_on_them),
        cmocka_unit_test(a_certain_rule_replaces_and_any_other_adds),
        cmocka_unit_test(only_the_groups_that_a_rule_names_get_its_tags),
        cmocka_unit_test(a_template_is_read_wherever_a_key_has_the_launch_flag),
        cmocka_unit_test(pools_get_tags_only_through_a_rule_and_are_cleaned_without_one),
        cmocka_unit_test(patterns),
        cmocka_unit_test(statements_are_folded_only_if_that_allows_nothing_more),
        cmocka_unit_test(condensing_allows_nothing_more_and_nothing_less),
        cmocka_unit_test(a_shared_action_gives_no_other_action_its_resources),
        cmocka_unit_test(roles_that_lead_to_one_place_may_do_each_others_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
