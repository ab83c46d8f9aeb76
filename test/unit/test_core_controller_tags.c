#include "ekstagd/core/controller_tags.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static void a_cluster_tag_names_a_cluster(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"kubernetes.io/cluster/prod=owned", "prod"},
        {"kubernetes.io/cluster/prod=shared", "prod"},
        {"KubernetesCluster=prod", "prod"},
        {"ebs.csi.aws.com/cluster-name=prod kubernetes.io/cluster/test=owned", "prod"},
        {"elbv2.k8s.aws/cluster=prod", "prod"},
        {"ingress.k8s.aws/cluster=prod", "prod"},
        {"eks:eks-cluster-name=prod", "prod"},
        {"karpenter.sh/managed-by=prod", "prod"},
        {"ebs.csi.aws.com/cluster=true CSIVolumeName=prod", "none"},
        {"kubernetes.io/cluster/=owned KubernetesCluster=", "none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TAGS tags = tags_from_text(cases[i][0]);
        const char *first = tags_first_cluster(&tags);
        assert_string_equal(first ? first : "none", cases[i][1]);
    }
}

static void a_namespace_is_a_claims_or_a_workloads(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"kubernetes.io/created-for/pvc/namespace=shop", "shop"},
        {"kubernetes.io/service-name=shop/web", "shop"},
        {"ingress.k8s.aws/stack=shop/web", "shop"},
        {"service.eks.amazonaws.com/stack=shop/web", "shop"},
        {"gateway.eks.amazonaws.com.alb/stack=shop/web", "shop"},
        {"gateway.eks.amazonaws.com.nlb/stack=shop/web", "shop"},
        {"ingress.k8s.aws/stack=a-group", "none"},
        {"ingress.k8s.aws/stack=/web", "none"},
        {"namespace=shop", "none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TAGS tags = tags_from_text(cases[i][0]);
        AUTO_FREE char *namespace = tags_namespace(&tags);
        assert_string_equal(namespace ? namespace : "none", cases[i][1]);
    }
}

static void every_key_that_is_read_is_a_controllers(UNUSED void **state)
{
    static const char *const keys[] = {
        "kubernetes.io/cluster/prod",
        KARPENTER_POOL_KEY,
        "CSIVolumeName",
        "KubernetesCluster",
        KARPENTER_CLUSTER_KEY,
        CONTROLLER_CLUSTER_KEY,
        "ebs.csi.aws.com/cluster-name",
        "ingress.k8s.aws/cluster",
        "CSIVolumeSnapshotName",
        "kubernetes.io/created-for/pv/name",
        "karpenter.sh/discovery",
        "gateway.k8s.aws.alb/stack",
        "gateway.eks.amazonaws.com.alb/stack",
        "gateway.eks.amazonaws.com.nlb/resource",
        "ingress.eks.amazonaws.com/stack",
        "karpenter.k8s.aws/ec2nodeclass",
        "Name",
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_true(key_is_a_controllers(keys[i]));
    assert_false(key_is_a_controllers("Team"));
    assert_false(key_is_a_controllers("app.kubernetes.io/name"));

    TAGS named = tags_from_text("Name=web"), made = tags_from_text("Name=web service.k8s.aws/stack=a/b");
    assert_false(tags_look_like_kubernetes(&named));
    assert_true(tags_look_like_kubernetes(&made));
}

static void an_ingress_group_is_a_stack_with_a_bare_name(UNUSED void **state)
{
    static const char *const cases[][2] = {{"ingress.k8s.aws/stack=shared", "shared"},
                                           {"ingress.eks.amazonaws.com/stack=auto", "auto"},
                                           {"ingress.k8s.aws/stack=shop/front", "none"},
                                           {"ingress.k8s.aws/stack=", "none"},
                                           {"service.k8s.aws/stack=shared", "none"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TAGS tags = tags_from_text(cases[i][0]);
        assert_string_equal(tags_ingress_group(&tags) ? tags_ingress_group(&tags) : "none", cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cluster_tag_names_a_cluster),
        cmocka_unit_test(a_namespace_is_a_claims_or_a_workloads),
        cmocka_unit_test(an_ingress_group_is_a_stack_with_a_bare_name),
        cmocka_unit_test(every_key_that_is_read_is_a_controllers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
