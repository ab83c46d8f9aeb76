#include "ekstagd/core/controller_tags.h"

#include "ekstagd/base/text.h"

#include <string.h>

static const char *const cluster_name_keys[] = {
    EKS_CLUSTER_KEY,
    KARPENTER_CLUSTER_KEY,
    "KubernetesCluster",
    "ebs.csi.aws.com/cluster-name",
    CONTROLLER_CLUSTER_KEY,
    INGRESS_CLUSTER_KEY,
    NULL,
};

const char *const controller_keys[] = {
    "Name",
    "KubernetesCluster",
    "CSIVolume*",
    "kubernetes.io/*",
    "karpenter.sh/*",
    "*.k8s.aws/*",
    "gateway.k8s.aws.*",
    "*.k8s.amazonaws.com/*",
    "*.eks.amazonaws.com/*",
    "gateway.eks.amazonaws.com.*",
    "ebs.csi.aws.com/*",
    NULL,
};

const char *const identifying_keys[] = {
    "CSIVolume*",
    "ebs.csi.aws.com/*",
    "kubernetes.io/created-for/*",
    "karpenter.sh/node*",
    KARPENTER_CLUSTER_KEY,
    "karpenter.k8s.aws/ec2nodeclass",
    "node.k8s.amazonaws.com/*",
    "cluster.k8s.amazonaws.com/*",
    "elbv2.k8s.aws/*",
    NULL,
};

const char *tag_cluster(const struct tag *tag)
{
    const char *name = str_after(tag->key, CLUSTER_KEY_PREFIX);
    for (const char *const *key = cluster_name_keys; !name && *key; key++)
        if (strcmp(tag->key, *key) == 0)
            name = tag->value;
    return name && *name ? name : NULL;
}

const char *tags_first_cluster(const struct tagset *tags)
{
    VEC_EACH (tag, tags)
        if (tag_cluster(tag))
            return tag_cluster(tag);
    return NULL;
}

bool tags_look_like_kubernetes(const struct tagset *tags)
{
    VEC_EACH (tag, tags)
        if (!str_eq(tag->key, "Name") && key_is_a_controllers(tag->key))
            return true;
    return false;
}

#define CLAIM_KEY_PREFIX "kubernetes.io/created-for/pvc/"
#define INGRESS_STACK_KEY "ingress.k8s.aws/stack"
#define AUTO_MODE_INGRESS_STACK_KEY "ingress.eks.amazonaws.com/stack"

bool tags_name_a_claim(const struct tagset *tags)
{
    VEC_EACH (tag, tags)
        if (str_after(tag->key, "CSIVolume") || str_after(tag->key, "kubernetes.io/created-for/"))
            return true;
    return false;
}

const char *tags_ingress_group(const struct tagset *tags)
{
    const char *stack = tagset_value(tags, INGRESS_STACK_KEY);
    stack = stack ? stack : tagset_value(tags, AUTO_MODE_INGRESS_STACK_KEY);
    return stack && *stack && !strchr(stack, '/') ? stack : NULL;
}

/* NAMESPACE/NAME. An IngressGroup, which may span namespaces, has a bare name, and so gives NULL. */
static const char *workload_of(const struct tagset *tags, enum object_kind *kind)
{
    static const struct {
        const char *key;
        enum object_kind kind;
    } workloads[] = {
        {"kubernetes.io/service-name", OBJECT_SERVICE},
        {INGRESS_STACK_KEY, OBJECT_INGRESS},
        {"service.k8s.aws/stack", OBJECT_SERVICE},
        {"gateway.k8s.aws.alb/stack", OBJECT_KIND_COUNT},
        {"gateway.k8s.aws.nlb/stack", OBJECT_KIND_COUNT},
        {AUTO_MODE_INGRESS_STACK_KEY, OBJECT_INGRESS},
        {"service.eks.amazonaws.com/stack", OBJECT_SERVICE},
        {"gateway.eks.amazonaws.com.alb/stack", OBJECT_KIND_COUNT},
        {"gateway.eks.amazonaws.com.nlb/stack", OBJECT_KIND_COUNT},
    };
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        const char *workload = tagset_value(tags, workloads[i].key), *slash = workload ? strchr(workload, '/') : NULL;
        *kind = workloads[i].kind;
        if (slash && slash != workload)
            return workload;
    }
    return NULL;
}

char *tags_namespace(const struct tagset *tags)
{
    const char *claim = tagset_value(tags, CLAIM_KEY_PREFIX "namespace");
    if (claim && *claim)
        return xstrdup(claim);
    enum object_kind kind;
    const char *workload = workload_of(tags, &kind);
    return workload ? xstrndup(workload, strcspn(workload, "/")) : NULL;
}

char *tags_object(const struct tagset *tags, enum object_kind *kind)
{
    const char *namespace = tagset_value(tags, CLAIM_KEY_PREFIX "namespace");
    const char *claim = tagset_value(tags, CLAIM_KEY_PREFIX "name");
    *kind = OBJECT_CLAIM;
    if (namespace && *namespace)
        return claim ? xasprintf("%s/%s", namespace, claim) : NULL;
    const char *workload = workload_of(tags, kind);
    return *kind < OBJECT_KIND_COUNT ? xstrdup(workload) : NULL;
}

static bool matches_any(const char *const *globs, const char *key)
{
    for (; *globs; globs++)
        if (glob_match(*globs, key))
            return true;
    return false;
}

bool key_is_a_controllers(const char *key)
{
    return matches_any(controller_keys, key);
}

bool key_is_identifying(const char *key)
{
    return matches_any(identifying_keys, key);
}
