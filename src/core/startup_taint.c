#include "ekstagd/core/startup_taint.h"

#include "ekstagd/base/text.h"

struct known_taint {
    const char *glob;
    bool ignored;
};

static const struct known_taint *find_known(const char *key)
{
    static const struct known_taint known[] = {
        {"ignore-taint.cluster-autoscaler.kubernetes.io/*", true},
        {"startup-taint.cluster-autoscaler.kubernetes.io/*", true},
        {"status-taint.cluster-autoscaler.kubernetes.io/*", true},
        {"node.kubernetes.io/not-ready", true},
        {"node.kubernetes.io/network-unavailable", true},
        {"node.cloudprovider.kubernetes.io/uninitialized", true},
        {"*/agent-not-ready", false}, /* Cilium, and AWS's storage drivers */
        {"cni.istio.io/not-ready", false},
        {"kubeip.com/not-ready", false},
        {"node.cluster.x-k8s.io/uninitialized", false},
        {"readiness.k8s.io/*", false},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (glob_match(known[i].glob, key))
            return &known[i];
    return NULL;
}

bool taint_is_startup(const char *key, const struct strvec *globs)
{
    return find_known(key) || (globs && glob_match_any(globs, key));
}

bool taint_is_ignored_by_autoscaler(const char *key)
{
    const struct known_taint *known = find_known(key);
    return known && known->ignored;
}
