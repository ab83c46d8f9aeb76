#include "ekstagd/base/text.h"
#include "ekstagd/core/membership.h"
#include "ekstagd/core/needs.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define OF "kubernetes.io/cluster/"
#define JOINED "aws:eks:cluster-name="

static char *names[] = {"blue", "green"};
static const struct strvec existing = {names, 2, 2};

/* As "green shared bare ?", where the last says that a name is in doubt. */
static void assert_outcome(struct membership found, const char *expected)
{
    AUTO_FREE char *text = xasprintf("%s%s%s%s%s", found.cluster ? found.cluster : "none", found.left_alone ? " " : "",
                                     found.left_alone ? skip_reason_name(found.left_alone) : "",
                                     found.is_bare ? " bare" : "", found.doubts_a_name ? " ?" : "");
    assert_string_equal(text, expected);
}

static void the_evidence_counts_in_its_order(UNUSED void **state)
{
    static const struct membership green = {.cluster = "green"}, nobody = {0},
                                   bare = {.cluster = "green", .is_bare = true, .doubts_a_name = true},
                                   contested = {.cluster = "blue", .left_alone = SKIP_TWO_CLUSTERS};
    static const struct {
        const char *tags;
        const struct membership *node, *original;
        const char *outcome, *without_the_list;
    } cases[] = {
        {"", NULL, NULL, "none", "none"},
        {OF "blue=owned KubernetesCluster=blue", NULL, NULL, "blue", "blue"},
        {JOINED "blue " OF "green=owned", &green, NULL, "blue", "blue"},
        {"ebs.csi.aws.com/cluster-name=blue", &green, NULL, "green", "green"},
        {"ebs.csi.aws.com/cluster-name=blue " OF "green=owned", &green, NULL, "green", "green"},
        {"ebs.csi.aws.com/cluster-name=blue", &nobody, NULL, "blue", "blue"},
        {"Name=data", &green, NULL, "green bare", "green bare"},
        {OF "green=owned", &contested, NULL, "blue two_clusters", "blue two_clusters"},

        {OF "blue=owned " OF "green=owned", NULL, NULL, "blue two_clusters ?", "blue two_clusters ?"},
        {OF "blue=shared " OF "green=owned", NULL, NULL, "blue two_clusters ?", "blue two_clusters ?"},
        {OF "dead=owned " OF "green=owned", NULL, NULL, "green ?", "dead two_clusters ?"},
        {OF "dead=shared " OF "green=owned", NULL, NULL, "green ?", "dead two_clusters ?"},
        {OF "blue=shared", NULL, NULL, "blue shared", "blue shared"},
        {OF "blue= KubernetesCluster=blue", NULL, NULL, "blue shared", "blue shared"},
        {OF "blue=shared", &green, NULL, "green shared ?", "green shared ?"},
        {OF "dead=shared", &green, NULL, "green ?", "green shared ?"},

        {"", NULL, &green, "green", "green"},
        {"", NULL, &nobody, "none", "none"},
        {"", NULL, &bare, "green bare ?", "green bare ?"},
        {"", NULL, &contested, "blue two_clusters", "blue two_clusters"},
        {"KubernetesCluster=green", NULL, &bare, "green", "green"},
        {"KubernetesCluster=blue", NULL, &green, "blue ?", "blue ?"},
        {"KubernetesCluster=dead", NULL, &green, "green ?", "dead ?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TAGS tags = tags_from_text(cases[i].tags);
        struct evidence evidence = {&tags, cases[i].node, cases[i].original, &existing};
        assert_outcome(membership_of(&evidence), cases[i].outcome);
        evidence.clusters = NULL;
        assert_outcome(membership_of(&evidence), cases[i].without_the_list);
    }
}

static void an_auto_scaling_group_is_its_one_owners(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"KubernetesCluster=blue", "none"},
        {OF "blue=shared", "blue"},
        {OF "blue=shared " OF "green=owned", "green ?"},
        {OF "blue=shared " OF "green=shared", "blue two_clusters ?"},
        {OF "blue=owned " OF "green=owned", "blue two_clusters ?"},
        {OF "dead=owned " OF "green=owned", "green ?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TAGS tags = tags_from_text(cases[i][0]);
        assert_outcome(membership_of_asg(&tags, &existing), cases[i][1]);
    }
}

static void auto_modes_pool_comes_before_karpenters(UNUSED void **state)
{
    enum group_kind kind;
    TAGS both = tags_from_text("eks:kubernetes-node-pool-name=system karpenter.sh/nodepool=spot");
    TAGS karpenters = tags_from_text("karpenter.sh/nodepool=spot");
    assert_string_equal(membership_pool(RESOURCE_INSTANCE, &both, &kind), "system");
    assert_int_equal(kind, KIND_AUTO_MODE);
    assert_string_equal(membership_pool(RESOURCE_INSTANCE, &karpenters, &kind), "spot");
    assert_int_equal(kind, KIND_KARPENTER);
    assert_null(membership_pool(RESOURCE_LAUNCH_TEMPLATE, &karpenters, &kind));
}

static void a_log_group_is_named_after_its_cluster(UNUSED void **state)
{
    AUTO_FREE char *name =
        membership_cluster_in_id(RESOURCE_LOG_GROUP, "arn:aws:logs:r:1:log-group:/aws/eks/cluster/cluster");
    assert_string_equal(name, "cluster");
}

static void what_tells_whose_a_resource_is_is_listed_too(UNUSED void **state)
{
    const unsigned nodes = RUNNING_BIT(RESOURCE_INSTANCE), volumes = RUNNING_BIT(RESOURCE_PERSISTENT_VOLUME),
                   snapshots = RUNNING_BIT(RESOURCE_SNAPSHOT), templates = RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE),
                   disks = RUNNING_BIT(RESOURCE_VOLUME);
    assert_int_equal(needs_listings(KIND_AUTO_MODE, templates), templates | nodes);
    assert_int_equal(needs_listings(KIND_KARPENTER, templates), 0);
    assert_int_equal(only_kind_with(RESOURCE_LAUNCH_TEMPLATE), KIND_AUTO_MODE);
    assert_int_equal(only_kind_with(RESOURCE_INSTANCE), KIND_COUNT);
    assert_int_equal(needs_members(KIND_CLUSTER, snapshots | disks), snapshots);
    assert_int_equal(needs_listings(KIND_CLUSTER, snapshots), snapshots | volumes | nodes);

    struct policy policy = {.running = snapshots | disks};
    assert_int_equal(needs_vital_listings(KIND_MANAGED, &policy), disks | nodes);
    assert_int_equal(needs_vital_listings(KIND_CLUSTER, &policy), snapshots | nodes);
    policy.mapped_reads = FROM_BIT(FROM_NAMESPACE);
    assert_int_equal(needs_vital_listings(KIND_CLUSTER, &policy), snapshots | volumes | nodes);
    policy = (struct policy){.running = snapshots, .attached_volumes = true};
    assert_int_equal(needs_vital_listings(KIND_CLUSTER, &policy), snapshots | volumes | nodes);
}

static void a_volume_was_a_nodes_if_it_names_a_pool_or_a_node_group(UNUSED void **state)
{
    TAGS pooled = tags_from_text("karpenter.sh/nodepool=a"), managed = tags_from_text("eks:nodegroup-name=a"),
         claimed = tags_from_text("CSIVolumeName=a");
    assert_true(membership_was_a_nodes(&pooled) && membership_was_a_nodes(&managed));
    assert_false(membership_was_a_nodes(&claimed));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_volume_was_a_nodes_if_it_names_a_pool_or_a_node_group),
        cmocka_unit_test(the_evidence_counts_in_its_order),
        cmocka_unit_test(an_auto_scaling_group_is_its_one_owners),
        cmocka_unit_test(auto_modes_pool_comes_before_karpenters),
        cmocka_unit_test(a_log_group_is_named_after_its_cluster),
        cmocka_unit_test(what_tells_whose_a_resource_is_is_listed_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
