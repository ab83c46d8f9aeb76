#include "ekstagd/core/audit_missing.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/autoscaler.h"
#include "ekstagd/core/keys.h"

/* The releases since which the autoscaler learns these from EKS. */
#define LABELS_SINCE 24U
#define NODEGROUP_LABEL_SINCE 26U
#define CAPACITY_LABEL_SINCE 29U
#define TAINTS_SINCE 31U

struct search {
    const struct audit_input *input;
    struct flaws *flaws;
};

struct want {
    enum flaw_reason reason;
    enum source source; /* the one that supplies the tag */
    const char *message;
};

static bool is_tagged(const struct tagset *tags, enum autoscaler_section section, const char *name)
{
    const char *found;
    VEC_EACH (tag, tags)
        if (autoscaler_read_key(tag->key, &found) == section && str_eq(found, name))
            return true;
    return false;
}

static bool is_reported(const struct flaws *flaws, const char *key)
{
    VEC_EACH (flaw, flaws)
        if (str_eq(flaw->key, key))
            return true;
    return false;
}

/* A tag that is there and wrong has a finding of its own. */
static void require(const struct search *search, enum autoscaler_section section, const char *name, const char *value,
                    struct want want)
{
    AUTO_FREE char *key = xasprintf("%s%s", autoscaler_prefix(section), name);
    if (is_tagged(search->input->tags, section, name) || is_reported(search->flaws, key) ||
        key_misleads_autoscaler(key))
        return;
    flaws_add(search->flaws, want.reason, &(struct tag){.key = key}, xstrdup(want.message),
              xasprintf("Add the tag with the value \"%s\", or enable ekstagd's source \"%s\"%s.", value,
                        source_name(want.source), search->input->nodegroup ? "" : " in a rule of kind self-managed"));
}

/* A taint that goes once the node has started must stay untagged, or the group would scale up for no ordinary pod. */
static bool repels_pods_for_good(const struct taint *taint)
{
    static const char *const passing[] = {"*-taint.cluster-autoscaler.kubernetes.io/*", "*/agent-not-ready"};
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (glob_match(passing[i], taint->key))
            return false;
    return taint->effect > EFFECT_PREFER_NO_SCHEDULE;
}

static void require_taint(const struct search *search, const struct taint *taint, struct want want)
{
    if (!repels_pods_for_good(taint))
        return;
    AUTO_FREE char *value = audit_taint_value(audit_strongest_taint(search->input, taint->key));
    require(search, SECTION_TAINT, taint->key, value, want);
}

static void require_from_eks(const struct search *search, const char *label, enum source source, unsigned since)
{
    const char *value = audit_real_label(search->input, label);
    if (!value || !audit_predates(search->input, since))
        return;
    AUTO_FREE char *message =
        xasprintf("Before release 1.%u the autoscaler does not learn this label from EKS, so pods "
                  "that select it never scale the group up from zero.",
                  since);
    require(search, SECTION_LABEL, label, value, (struct want){FLAW_OLD_AUTOSCALER, source, message});
}

static void check_nodegroup(const struct search *search, const struct nodegroup *nodegroup)
{
    static const struct want valueless = {
        FLAW_TAINT_UNTAGGED, SOURCE_TAINTS,
        "The autoscaler skips a node group's taint that has no value, so it may add nodes for pods that cannot run on "
        "them."};
    static const struct want misread = {
        FLAW_OLD_AUTOSCALER, SOURCE_TAINTS,
        "Before release 1.31 the autoscaler does not heed a node group's taints, so it may add nodes for pods that "
        "cannot run on them."};
    VEC_EACH (taint, &nodegroup->taints)
        if (!taint->value || audit_predates(search->input, TAINTS_SINCE))
            require_taint(search, taint, taint->value ? misread : valueless);

    VEC_EACH (label, &nodegroup->labels)
        require_from_eks(search, label->key, SOURCE_LABELS, LABELS_SINCE);
    require_from_eks(search, NODEGROUP_LABEL, SOURCE_HINTS, NODEGROUP_LABEL_SINCE);
    require_from_eks(search, CAPACITY_LABEL, SOURCE_HINTS, CAPACITY_LABEL_SINCE);
}

static bool eks_has_label(const struct nodegroup *nodegroup, const char *name)
{
    return nodegroup && tagset_find(&nodegroup->labels, name);
}

/* Those that the autoscaler works out, or that EKS and eksctl put on every node for their own use. */
static bool is_stock_label(const char *name)
{
    static const char *const stock[] = {"kubernetes.io/*", "node.kubernetes.io/instance-type", "topology.*",
                                        "eks.amazonaws.com/*", "alpha.eksctl.io/*"};
    for (size_t i = 0; i < COUNT_OF(stock); i++)
        if (glob_match(stock[i], name))
            return true;
    return false;
}

static void check_userdata(const struct search *search, const struct userdata *userdata)
{
    static const struct want label_want = {
        FLAW_USER_DATA_ONLY, SOURCE_HINTS,
        "Only the launch template's user data sets this label. The autoscaler does not read user data, so pods that "
        "select the label never scale the group up from zero."};
    static const struct want taint_want = {
        FLAW_USER_DATA_ONLY, SOURCE_HINTS,
        "Only the launch template's user data sets this taint. The autoscaler does not read user data, so it may add "
        "nodes for pods that cannot run on them."};
    const struct nodegroup *nodegroup = search->input->nodegroup;
    VEC_EACH (label, &userdata->kubelets[OS_UNKNOWN].labels)
        if (!is_stock_label(label->key) && !eks_has_label(nodegroup, label->key))
            require(search, SECTION_LABEL, label->key, label->value, label_want);
    VEC_EACH (taint, &userdata->kubelets[OS_UNKNOWN].taints)
        if (!nodegroup || !taints_have_key(&nodegroup->taints, taint->key))
            require_taint(search, taint, taint_want);
}

void audit_tags_missing(const struct audit_input *input, struct flaws *flaws)
{
    static const struct want windows = {
        FLAW_WINDOWS_OS, SOURCE_HINTS,
        "These are Windows nodes, and the autoscaler takes every group for Linux unless a tag says otherwise. Windows "
        "pods never scale the group up from zero, and Linux pods may."};
    const struct search search = {input, flaws};
    if (str_eq(audit_real_label(input, OS_LABEL), "windows") && !eks_has_label(input->nodegroup, OS_LABEL))
        require(&search, SECTION_LABEL, OS_LABEL, "windows", windows);
    if (input->nodegroup)
        check_nodegroup(&search, input->nodegroup);
    if (input->userdata)
        check_userdata(&search, input->userdata);
}
