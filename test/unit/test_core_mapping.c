#include "ekstagd/core/mapping.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define MAPPED CLEANUP(mapped_tag_done) struct mapped_tag

static struct mapped_tag team_from(const char *const *sources)
{
    struct mapped_tag tag = {.key = xstrdup("Team"), .fallback = xstrdup("nobody")};
    for (; *sources; sources++)
        assert_true(mapped_tag_add_source(&tag, *sources));
    return tag;
}

static void expect(const struct mapped_tag *tag, struct mapping_input input, const char *value, const char *source)
{
    struct mapping mapping = mapping_evaluate(tag, &input);
    assert_string_equal(mapping.outcome == MAPPED_UNKNOWN ? "?" : mapping.value ? mapping.value : "-", value);
    assert_string_equal(mapping.source ? mapping.source->spelling : "", source);
}

static void the_first_source_that_is_present_wins(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"tag:Team", "label:team", "namespace", "cluster_tag:a:b", NULL});
    TAGS tags = tags_from_text("team=t"), labels = tags_from_text("team=l"), cluster = tags_from_text("a:b=c");
    expect(&tag, (struct mapping_input){.tags = {&tags, &labels, &cluster}, .namespace = "n"}, "l", "label:team");
    expect(&tag, (struct mapping_input){.tags = {&tags, NULL, &cluster}, .namespace = "n"}, "n", "namespace");
    expect(&tag, (struct mapping_input){.tags = {&tags, NULL, &cluster}}, "c", "cluster_tag:a:b");
    expect(&tag, (struct mapping_input){.tags = {&tags}}, "nobody", "");
    free(TAKE(tag.fallback));
    expect(&tag, (struct mapping_input){.tags = {&tags}}, "-", "");
}

static void an_empty_source_is_absent(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"label:team", "namespace", NULL});
    TAGS labels = tags_from_text("team=");
    expect(&tag, (struct mapping_input){.tags[FROM_LABEL] = &labels, .namespace = "n"}, "n", "namespace");
    expect(&tag, (struct mapping_input){.tags[FROM_LABEL] = &labels, .namespace = ""}, "nobody", "");
}

static void the_first_glob_maps_a_value_but_not_the_default(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    static const char *const values[][2] = {{"ml-?", "short"}, {"ml-*", "ml"}, {"no*", "never"}};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *VEC_PUSH(&tag.values) = (struct mapped_value){xstrdup(values[i][0]), xstrdup(values[i][1])};
    expect(&tag, (struct mapping_input){.namespace = "ml-a"}, "short", "namespace");
    expect(&tag, (struct mapping_input){.namespace = "ml-ab"}, "ml", "namespace");
    expect(&tag, (struct mapping_input){.namespace = "shop"}, "shop", "namespace");
    expect(&tag, (struct mapping_input){0}, "nobody", "");
}

static void an_unreadable_source_matters_only_if_it_is_reached(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", "cluster_tag:team", NULL});
    unsigned cluster = FROM_BIT(FROM_CLUSTER_TAG);
    expect(&tag, (struct mapping_input){.namespace = "n", .unreadable = cluster}, "n", "namespace");
    expect(&tag, (struct mapping_input){.unreadable = cluster}, "?", "");
}

static void our_own_tag_is_no_source(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"resource_tag:team", NULL});
    TAGS theirs = tags_from_text("team=a"), remembered = tags_from_text("team=a*");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &theirs}, "a", "resource_tag:team");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &remembered}, "nobody", "");
}

static void under_our_own_tag_the_templates_is_the_source(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"resource_tag:team", NULL});
    TAGS ours = tags_from_text("team=a*"), theirs = tags_from_text("team=a"), hidden = tags_from_text("team=t");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &ours, .hidden_tags = &hidden}, "t",
           "resource_tag:team");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &ours, .hidden_unread = true}, "?", "");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &theirs, .hidden_unread = true}, "a",
           "resource_tag:team");
}

static void what_a_lost_namespace_gave_stays(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    TAGS tags = tags_from_text("Team=shop");
    struct mapping_input input = {.tags[FROM_RESOURCE_TAG] = &tags, .gone = FROM_BIT(FROM_NAMESPACE)};
    expect(&tag, input, "nobody", "");
    tags.items[0].remembered = true;
    expect(&tag, input, "shop", "namespace");

    TAGS defaulted = tags_from_text("Team=nobody*");
    input.tags[FROM_RESOURCE_TAG] = &defaulted;
    expect(&tag, input, "nobody", "");
}

static void what_is_gone_leaves_nothing_to_a_resource_that_is_not_known(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    expect(&tag, (struct mapping_input){.gone = FROM_BIT(FROM_NAMESPACE)}, "nobody", "");
}

static void only_a_default_need_not_be_allowed(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    strvec_add(&tag.allowed, "ml");
    TAGS parent = tags_from_text("Team=nobody"), other = tags_from_text("Team=banana");
    assert_string_equal(mapping_evaluate(&tag, &(struct mapping_input){.parent_tags = &parent}).fallback, "parent");
    assert_string_equal(mapping_evaluate(&tag, &(struct mapping_input){.parent_tags = &other}).fallback, "default");
    expect(&tag, (struct mapping_input){.namespace = "nobody"}, "nobody", "");
}

static void expect_fallback(const struct mapped_tag *tag, struct mapping_input input, const char *value,
                            const char *from)
{
    expect(tag, input, value, "");
    assert_string_equal(mapping_evaluate(tag, &input).fallback, from);
}

static void a_default_gives_way_to_the_parent_and_then_to_the_template(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    TAGS parent = tags_from_text("Team=p"), template = tags_from_text("Team=t"), empty = tags_from_text("Team=");
    expect(&tag, (struct mapping_input){.namespace = "n", .parent_tags = &parent}, "n", "namespace");
    expect(&tag, (struct mapping_input){.unreadable = FROM_PARENT}, "?", "");
    expect_fallback(&tag, (struct mapping_input){.template_tags = &template}, "nobody", "default");
    tag.launch = true;
    expect_fallback(&tag, (struct mapping_input){.parent_tags = &parent, .template_tags = &template}, "p", "parent");
    expect_fallback(&tag, (struct mapping_input){.parent_tags = &empty, .template_tags = &template}, "t",
                    "launch_template");
    expect_fallback(&tag, (struct mapping_input){.template_tags = &empty}, "nobody", "default");
    free(TAKE(tag.fallback));
    expect(&tag, (struct mapping_input){.parent_tags = &parent, .unreadable = FROM_PARENT}, "-", "");
}

static void what_a_lost_parent_gave_stays(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    TAGS ours = tags_from_text("Team=p*"), theirs = tags_from_text("Team=p");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &ours, .keeps_fallback = true}, "p", "");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &theirs, .keeps_fallback = true}, "nobody", "");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &ours}, "nobody", "");
}

static void only_a_default_behind_a_source_reads_the_parent(UNUSED void **state)
{
    MAPPED dropped = team_from((const char *[]){NULL});
    MAPPED tag = team_from((const char *[]){"label:team", NULL});
    assert_int_equal(mapped_tag_reads(&dropped), 0);
    assert_int_equal(mapped_tag_reads(&tag), FROM_BIT(FROM_LABEL) | FROM_DEFAULT);
    free(TAKE(tag.fallback));
    assert_int_equal(mapped_tag_reads(&tag), FROM_BIT(FROM_LABEL));
}

static void a_key_waits_while_the_parents_does(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", "parent", NULL}),
           plain = team_from((const char *[]){"namespace", NULL});
    TAGS team = tags_from_text("Team="), other = tags_from_text("Other=");
    expect(&tag, (struct mapping_input){.parent_unknown = &team, .namespace = "n"}, "n", "namespace");
    expect(&tag, (struct mapping_input){.parent_unknown = &team}, "?", "");
    expect(&plain, (struct mapping_input){.parent_unknown = &team}, "?", "");
    expect(&tag, (struct mapping_input){.parent_unknown = &other}, "nobody", "");
}

static void expect_read_off(const struct mapped_tag *tag, const char *text, const char *value)
{
    TAGS parent = tags_from_text(text), values = {0};
    mapping_read_off(tag, &(struct mapping_input){.namespace = "n"}, &parent, &values);
    assert_string_equal(values.len > 0 ? tagset_value(&values, "Team") : "-", value);
}

static void an_untended_parent_gives_only_what_its_own_tags_say(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", "key:Other", "resource_tag:team", "parent", NULL});
    *VEC_PUSH(&tag.values) = (struct mapped_value){xstrdup("here"), xstrdup("${account}")};
    expect_read_off(&tag, "Team=a team=b", "a");
    expect_read_off(&tag, "team=b", "b");
    expect_read_off(&tag, "team=here", "-");
    expect_read_off(&tag, "Other=c", "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_source_that_is_present_wins),
        cmocka_unit_test(an_empty_source_is_absent),
        cmocka_unit_test(a_key_waits_while_the_parents_does),
        cmocka_unit_test(an_untended_parent_gives_only_what_its_own_tags_say),
        cmocka_unit_test(the_first_glob_maps_a_value_but_not_the_default),
        cmocka_unit_test(an_unreadable_source_matters_only_if_it_is_reached),
        cmocka_unit_test(our_own_tag_is_no_source),
        cmocka_unit_test(what_is_gone_leaves_nothing_to_a_resource_that_is_not_known),
        cmocka_unit_test(only_a_default_need_not_be_allowed),
        cmocka_unit_test(under_our_own_tag_the_templates_is_the_source),
        cmocka_unit_test(what_a_lost_namespace_gave_stays),
        cmocka_unit_test(a_default_gives_way_to_the_parent_and_then_to_the_template),
        cmocka_unit_test(what_a_lost_parent_gave_stays),
        cmocka_unit_test(only_a_default_behind_a_source_reads_the_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
