#include "ekstagd/core/mapping.h"
#include "ekstagd/core/marker.h"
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
    input.owner = "default";
    struct mapping mapping = mapping_evaluate(tag, &input);
    assert_string_equal(mapping.outcome == MAPPED_UNKNOWN ? "?" : mapping.value ? mapping.value : "-", value);
    assert_string_equal(mapping.source ? mapping.source->spelling : "", source);
}

static void own(struct tagset *tags, const char *key)
{
    char marker[MARKER_VALUE_SIZE];
    struct key_hash hash = marker_hash(key);
    marker_format(&hash, 1, marker);
    tagset_put(tags, MARKER_KEY_PREFIX "default", marker, false);
}

static void the_first_source_that_is_present_wins(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"tag:Team", "label:team", "namespace", "cluster_tag:a:b", NULL});
    TAGS tags = tags_from_text("team=t"), labels = tags_from_text("team="), cluster = tags_from_text("a:b=c");
    expect(&tag, (struct mapping_input){.tags = {&tags, &labels, &cluster}, "n"}, "", "label:team");
    expect(&tag, (struct mapping_input){.tags = {&tags, NULL, &cluster}, "n"}, "n", "namespace");
    expect(&tag, (struct mapping_input){.tags = {&tags, NULL, &cluster}}, "c", "cluster_tag:a:b");
    expect(&tag, (struct mapping_input){.tags = {&tags}}, "nobody", "");
    free(TAKE(tag.fallback));
    expect(&tag, (struct mapping_input){.tags = {&tags}}, "-", "");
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
    TAGS theirs = tags_from_text("team=a"), remembered = tags_from_text("team=a*"), marked = tags_from_text("team=a");
    own(&marked, "team");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &theirs}, "a", "resource_tag:team");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &theirs, .inherited = &theirs}, "nobody", "");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &remembered}, "nobody", "");
    expect(&tag, (struct mapping_input){.tags[FROM_RESOURCE_TAG] = &marked}, "nobody", "");
}

static void what_a_lost_namespace_gave_stays(UNUSED void **state)
{
    MAPPED tag = team_from((const char *[]){"namespace", NULL});
    TAGS tags = tags_from_text("Team=shop");
    struct mapping_input input = {.tags[FROM_RESOURCE_TAG] = &tags, .namespace_lost = true};
    expect(&tag, input, "nobody", "");
    own(&tags, "Team");
    expect(&tag, input, "shop", "namespace");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_source_that_is_present_wins),
        cmocka_unit_test(the_first_glob_maps_a_value_but_not_the_default),
        cmocka_unit_test(an_unreadable_source_matters_only_if_it_is_reached),
        cmocka_unit_test(our_own_tag_is_no_source),
        cmocka_unit_test(what_a_lost_namespace_gave_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
