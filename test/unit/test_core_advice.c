/* The advice of `report`. e2e/test_report.py shows that following it closes the gaps. */
#include "ekstagd/core/advice.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define ADVICE CLEANUP(strvec_done) struct strvec

static const struct tagset none;
static const struct desired nothing;
static const struct plan no_plan;
static const struct policy reaching = {.running = RUNNING_BIT(RESOURCE_INSTANCE)};

/* What the facts leave out is that of a Karpenter node without any tag. */
static void expect(struct gap_facts gap, const char *in_place, const char *words)
{
    TAGS tags = tags_from_text(in_place);
    struct mapping_input sources = gap.sources ? *gap.sources : (struct mapping_input){.tags = {&none, &none, &none}};
    sources.tags[FROM_RESOURCE_TAG] = &tags;
    gap.key = "CostCenter";
    gap.type = gap.type ? gap.type : RESOURCE_INSTANCE;
    gap.policy = gap.policy ? gap.policy : &reaching;
    gap.desired = gap.desired ? gap.desired : &nothing;
    gap.plan = gap.plan ? gap.plan : &no_plan;
    gap.protection = gap.protection ? gap.protection : &(struct protection){&(struct strvec){0}, .cluster = "prod"};
    gap.sources = &sources;
    ADVICE advice = {0};
    advice_for_gap(&gap, &advice);
    assert_in_range(advice.len, 1, 3);
    if (!strstr(advice.items[advice.len - 1], words))
        fail_msg("\"%s\" is not in: %s", words, advice.items[advice.len - 1]);
}

static void a_desired_key_needs_a_good_value_and_under_an_asg_the_launch_flag(UNUSED void **state)
{
    struct desired_tag tag = {.key = "CostCenter", .value = "", .source = SOURCE_LABELS};
    const struct desired desired = {.tags = {.items = &tag, .len = 1}};
    expect((struct gap_facts){.desired = &desired}, "", "Give CostCenter a value: that of labels is empty.");
    tag.value = "7";
    expect((struct gap_facts){.desired = &desired, .shortfall = SHORT_INVALID}, "CostCenter=7", "is not allowed");
    expect((struct gap_facts){.desired = &desired}, "", "\"propagate_at_launch: true\" in labels.");
    expect((struct gap_facts){.desired = &desired, .kind = KIND_KARPENTER}, "", "\"ekstagd apply\" would");
    tag.launch = true;
    expect((struct gap_facts){.desired = &desired}, "", "\"ekstagd apply\" would");
    expect((struct gap_facts){.desired = &desired, .paused = true}, "", "End the pause");
}

static void what_a_plan_would_skip_is_not_left_to_apply(UNUSED void **state)
{
    struct desired_tag tag = {.key = "CostCenter", .value = "7", .launch = true};
    const struct desired desired = {.tags = {.items = &tag, .len = 1}};
    struct change skips[] = {{.key = "A", .skipped = SKIP_CONFLICT}, {.key = "CostCenter", .skipped = SKIP_NO_ROOM}};
    const struct plan plan = {.skipped = {.items = skips, .len = 2}};
    expect((struct gap_facts){.desired = &desired, .plan = &plan}, "", "CostCenter is skipped as no_room");
    skips[1] = (struct change){.key = "CostCenter", .skipped = SKIP_CONFLICT, .new = &tag, .rival = "blue"};
    expect((struct gap_facts){.desired = &desired, .plan = &plan}, "CostCenter=", "whose owner is blue");
    skips[1].rival = NULL;
    const struct policy overwriting = {.running = reaching.running, .on_conflict = CONFLICT_OVERWRITE};
    expect((struct gap_facts){.desired = &desired, .plan = &plan, .policy = &overwriting}, "CostCenter=9",
           "where it is set.");
    tag.is_source = true;
    expect((struct gap_facts){.desired = &desired, .plan = &plan}, "CostCenter=9", "where it is set.");
    tag.is_source = false;
    expect((struct gap_facts){.desired = &desired, .plan = &plan}, "CostCenter=", "with no value");
    expect((struct gap_facts){.desired = &desired, .plan = &plan}, "CostCenter=9", "on_conflict: overwrite");
    expect((struct gap_facts){.desired = &desired, .plan = &(struct plan){.read_only = true}}, "", "Upgrade");
}

static void a_key_that_is_not_desired_is_skipped_or_has_no_source(UNUSED void **state)
{
    struct desired_tag skips[] = {{.key = "Other", .skipped = SKIP_PROTECTED},
                                  {.key = "CostCenter", .skipped = SKIP_SHADOWED},
                                  {.key = "CostCenter", .skipped = SKIP_INVALID}};
    expect((struct gap_facts){.desired = &(struct desired){.skipped = {.items = skips, .len = 3}}}, "",
           "skipped as invalid: ");
    expect((struct gap_facts){.desired = &(struct desired){.skipped = {.items = skips, .len = 2}}}, "",
           "Add CostCenter to");
    expect((struct gap_facts){.shortfall = SHORT_INVALID}, "CostCenter=banana", "Correct it where it is set");
    struct desired_tag alike[] = {{.key = "cost-center", .source = SOURCE_LABELS}, {.key = "Costcenter"}};
    expect((struct gap_facts){.desired = &(struct desired){.tags = {.items = alike, .len = 2}}}, "",
           "the key Costcenter");
    const struct protection protection = {&(struct strvec){(char *[]){"Cost*"}, 1, 1}, .cluster = "prod"};
    expect((struct gap_facts){.protection = &protection}, "", "is a protected key");
}

static void a_default_wants_a_source_and_a_near_spelling_may_be_one(UNUSED void **state)
{
    CLEANUP(mapped_tag_done) struct mapped_tag mapped = {.key = xstrdup("CostCenter")};
    assert_true(mapped_tag_add_source(&mapped, "label:cost-center") && mapped_tag_add_source(&mapped, "label:x"));
    const struct policy policy = {.running = reaching.running,
                                  .mapped_tags = {.items = (const struct mapped_tag *[]){&mapped}, .len = 1}};
    struct desired_tag tag = {.key = "CostCenter", .value = "none", .launch = true, .is_default = true};
    const struct desired desired = {.tags = {.items = &tag, .len = 1}};
    TAGS labels = tags_from_text("cost-center=banana costcenter="), cluster = tags_from_text("cost_centre=7");
    struct gap_facts gap = {.shortfall = SHORT_DEFAULTED,
                            .policy = &policy,
                            .desired = &desired,
                            .sources = &(struct mapping_input){.tags = {&none, &labels, &none}}};
    expect(gap, "CostCenter=none Name=a", "None of the sources of CostCenter");
    gap.sources = &(struct mapping_input){.tags = {&none, &cluster, &none}};
    expect(gap, "CostCenter=none", "\"label:cost_centre\"");
    gap.sources = &(struct mapping_input){.tags = {&none, &labels, &none}};
    struct desired_tag other = {.key = "cost-center"};
    gap.desired = &(struct desired){.tags = {.items = &other, .len = 1}};
    gap.shortfall = SHORT_INVALID;
    expect(gap, "CostCenter=banana*", "None of the sources of CostCenter");
    gap.desired = &desired;
    gap.shortfall = SHORT_DEFAULTED;
    expect(gap, "CostCenter=none cost-center=7", "\"resource_tag:cost-center\"");

    TAGS blank = tags_from_text("CostCenter="), given = tags_from_text("CostCenter=7");
    mapped.origin = xstrdup("f:3");
    gap.sources = &(struct mapping_input){.tags = {&none, &none, &none}, .parent_tags = &blank};
    expect(gap, "CostCenter=none", "label:cost-center, label:x (f:3)");
    gap.sources = &(struct mapping_input){.tags = {&none, &none, &none}, .parent_tags = &given};
    expect(gap, "CostCenter=none", "Their node has CostCenter. Put \"parent\" in its \"from\" at f:3.");
    gap.type = RESOURCE_SNAPSHOT;
    const struct policy of_cluster = {.running = RUNNING_BIT(RESOURCE_SNAPSHOT),
                                      .mapped_tags = {policy.mapped_tags.items, .len = 1}};
    gap.policy = &of_cluster;
    expect(gap, "CostCenter=none", "Their volume has CostCenter");
    assert_true(mapped_tag_add_source(&mapped, "parent"));
    expect(gap, "CostCenter=none", "None of the sources of CostCenter");
    gap.sources = &(struct mapping_input){.tags = {&none, &labels, &cluster}};
    expect(gap, "CostCenter=none", "\"cluster_tag:cost_centre\"");
    tag.is_default = false;
    expect(gap, "CostCenter=none", "\"cluster_tag:cost_centre\"");
    expect(gap, "CostCenter=other", "\"ekstagd apply\" would");
    tag.is_default = true;
    gap.shortfall = SHORT_MISSING;
    expect(gap, "", "\"ekstagd apply\" would");
}

static void reach_is_advised_but_for_what_could_do_harm(UNUSED void **state)
{
    struct gap_facts gap = {.kind = KIND_CLUSTER,
                            .type = RESOURCE_SNAPSHOT,
                            .policy = &(struct policy){.running = 0},
                            .types_with_gaps = types_of_kind(KIND_CLUSTER) & ~RUNNING_BIT(RESOURCE_LOG_GROUP)};
    expect(gap, "", "For kind cluster, set \"running: [persistent_volumes, snapshots, load_balancers]\"");
    gap.needs_rule = true;
    expect(gap, "", "{match: {kind: cluster}, running: [persistent_volumes, snapshots, load_balancers]}");
    gap.by_attachment = true;
    expect(gap, "", "attached_volumes: true");
    gap.policy = &(struct policy){.attached_volumes = true};
    expect(gap, "", "To groups");
    gap.type = RESOURCE_AUTO_MODE_BALANCER;
    expect(gap, "", "through their Ingress or Service");
    assert_null(advice_for_outsider(STANDING_IN_GROUP));
    assert_non_null(strstr(advice_for_outsider(STANDING_SHARED), "what is shared"));
}

static void keys_look_alike_but_for_case_signs_or_one_slip(UNUSED void **state)
{
    static const char *const alike[] = {"cost-center", "COST_CENTER", "CostCentre",
                                        "CostCenters", "CostCeter",   "KostCenter"};
    static const char *const unlike[] = {
        "Cost", "CostCenterId", "CastCentor", "CostCenxet", "CostCetnxr", "CostCenetrs", "", "-", "CostCenteré1"};
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        assert_true(keys_look_alike(alike[i], "CostCenter") && keys_look_alike("CostCenter", alike[i]));
    for (size_t i = 0; i < COUNT_OF(unlike); i++)
        assert_false(keys_look_alike(unlike[i], "CostCenter") || keys_look_alike("CostCenter", unlike[i]));
    assert_true(keys_look_alike("team", "Team"));
    assert_false(keys_look_alike("Term", "Team") || keys_look_alike("-", "_"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_desired_key_needs_a_good_value_and_under_an_asg_the_launch_flag),
        cmocka_unit_test(what_a_plan_would_skip_is_not_left_to_apply),
        cmocka_unit_test(a_key_that_is_not_desired_is_skipped_or_has_no_source),
        cmocka_unit_test(a_default_wants_a_source_and_a_near_spelling_may_be_one),
        cmocka_unit_test(reach_is_advised_but_for_what_could_do_harm),
        cmocka_unit_test(keys_look_alike_but_for_case_signs_or_one_slip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
