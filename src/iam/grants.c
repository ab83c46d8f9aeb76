#include "ekstagd/iam/grants.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"
#include "ekstagd/core/keys.h"
#include "ekstagd/core/marker.h"
#include "ekstagd/core/needs.h"

#define TAG_KEYS "aws:TagKeys"

/* Tagging one type of resource in one kind of group. */
struct writing {
    const struct iam_scope *scope;
    enum group_kind kind;
    enum resource_type type;
    const char *marker;
    struct statements *statements;
    const char *cluster_tag; /* where one of several may name the cluster: the key to test, or NULL if none can be */
};

static void limit_to_regions(struct statement *statement, const struct iam_scope *scope)
{
    VEC_EACH (region, scope->regions)
        statement_require(statement, IAM_LIKE, "aws:RequestedRegion", *region);
}

/* Several regions are named once, in a condition, and not in each ARN. */
static void add_arns(struct statement *statement, const struct iam_scope *scope, const char *service, const char *head,
                     const char *tail)
{
    const struct strvec *regions = scope->regions;
    if (regions->len > 1)
        limit_to_regions(statement, scope);
    for (size_t i = 0; i == 0 || i < regions->len; i++) {
        AUTO_FREE char *arn =
            xasprintf("arn:%s:%s:%s:%s:%s%s", regions->len ? scope->options->partition_of(regions->items[i]) : "*",
                      service, regions->len == 1 ? regions->items[0] : "*", scope->account, head, tail);
        iam_patterns_add(&statement->resources, arn);
    }
}

/* Any resource of the type, as far as its ARN can tell. */
static void add_type(struct statement *statement, const struct iam_scope *scope, enum resource_type type)
{
    const struct resource_kind *row = resource_kind(type);
    struct iam_scope place = *scope;
    place.account = row->iam.arn_lacks_account ? "" : scope->account;
    AUTO_FREE char *tail = row->after_cluster ? xasprintf("%s%s", scope->clusters, row->after_cluster) : xstrdup("*");
    add_arns(statement, &place, row->iam.service, row->iam.arn, tail);
}

static void add_action(struct statement *statement, const char *action)
{
    if (action && !strvec_contains(&statement->actions, action))
        strvec_add(&statement->actions, action);
}

static void grant_read_by_name(const struct iam_scope *scope, enum resource_type type, struct statements *statements)
{
    struct statement statement = {.purpose = "Read"};
    add_action(&statement, resource_kind(type)->iam.read_tags);
    add_type(&statement, scope, type);
    statements_add(statements, &statement);
}

static void grant_listings(const struct iam_scope *scope, const struct needs *all, struct statements *statements)
{
    struct statement statement = {.purpose = "List"};

    /* Even with whole names: a group that has our marker may name a second cluster, which may have been deleted. */
    strvec_add(&statement.actions, "eks:ListClusters");
    strvec_add(&statement.actions, resource_kind(RESOURCE_ASG)->iam.list);
    if (all->reads_template)
        strvec_add(&statement.actions, "ec2:DescribeLaunchTemplateVersions");
    if (all->reads_instance_types)
        strvec_add(&statement.actions, "ec2:DescribeInstanceTypes");
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        const struct resource_kind *row = resource_kind(type);
        if (!(all->running & RUNNING_BIT(type)))
            continue;
        add_action(&statement, row->iam.list);
        if (row->after_cluster)
            grant_read_by_name(scope, type, statements);
        else
            add_action(&statement, row->iam.read_tags);
    }
    strvec_add(&statement.resources, "*");
    limit_to_regions(&statement, scope);
    statements_add(statements, &statement);
}

static void grant_tag_policy(struct statements *statements)
{
    struct statement statement = {.purpose = "ReadTagPolicy"};
    strvec_add(&statement.actions, "organizations:DescribeEffectivePolicy");
    strvec_add(&statement.resources, "*");
    statements_add(statements, &statement);
}

static void grant_eks_reads(const struct iam_scope *scope, bool reads_cluster, struct statements *statements)
{
    struct statement statement = {.purpose = "Read"};
    strvec_add(&statement.actions, "eks:ListNodegroups");
    strvec_add(&statement.actions, "eks:DescribeNodegroup");
    if (reads_cluster)
        strvec_add(&statement.actions, "eks:DescribeCluster");
    AUTO_FREE char *nodegroups = xasprintf("%s/*/*", scope->clusters);
    add_arns(&statement, scope, "eks", "cluster/", scope->clusters);
    add_arns(&statement, scope, "eks", "nodegroup/", nodegroups);
    statements_add(statements, &statement);
}

static bool is_attachment(enum resource_type type)
{
    return resource_kind(type)->found == FOUND_BY_PARENT;
}

/* No tag is known to name the cluster on a volume or an interface, and a condition's key cannot be a glob. */
static bool cluster_is_testable(const struct writing *writing)
{
    const struct resource_kind *row = resource_kind(writing->type);
    if (row->found == FOUND_IN_REGION || writing->kind == KIND_KARPENTER)
        return writing->cluster_tag;
    bool has_name_in_key = writing->kind == KIND_SELF_MANAGED;
    return !is_attachment(writing->type) && !(has_name_in_key && glob_has_wildcard(writing->scope->clusters));
}

static void require_tag(struct statement *statement, const char *head, const char *tail)
{
    AUTO_FREE char *key = xasprintf(RESOURCE_TAG "%s%s", head, tail);
    statement_require(statement, IAM_NULL, key, "false");
}

static void require_cluster_tag(struct statement *statement, const char *cluster_tag, const char *clusters)
{
    AUTO_FREE char *key = xasprintf(RESOURCE_TAG "%s", cluster_tag);
    if (str_eq(cluster_tag, CLUSTER_KEY_PREFIX))
        require_tag(statement, cluster_tag, clusters);
    else
        statement_require(statement, IAM_LIKE, key, clusters);
}

static void limit_to_cluster(struct statement *statement, const struct writing *writing)
{
    const char *clusters = writing->scope->clusters;
    if (is_attachment(writing->type))
        return;
    static const char *const cluster_tags[KIND_COUNT] = {"eks:cluster-name", CLUSTER_KEY_PREFIX, EKS_CLUSTER_KEY};
    const char *cluster_tag = writing->cluster_tag ? writing->cluster_tag : cluster_tags[writing->kind];
    if (writing->kind == KIND_SELF_MANAGED)
        statement_require(statement, IAM_NULL, RESOURCE_TAG "eks:nodegroup-name", "true");
    if (cluster_tag && cluster_is_testable(writing))
        require_cluster_tag(statement, cluster_tag, clusters);
}

/* `name` is a pattern. */
static void add_groups(struct statement *statement, const struct writing *writing, const char *name)
{
    const struct resource_kind *row = resource_kind(writing->type);
    static const char *const name_tags[KIND_COUNT] = {
        RESOURCE_TAG "eks:nodegroup-name", RESOURCE_TAG "aws:autoscaling:groupName",
        RESOURCE_TAG "eks:kubernetes-node-pool-name", RESOURCE_TAG KARPENTER_POOL_KEY};
    bool is_asg = writing->type == RESOURCE_ASG, self_managed = writing->kind == KIND_SELF_MANAGED;
    if (is_asg && self_managed) {
        /* Nothing else of Auto Scaling's has tags. */
        add_arns(statement, writing->scope, row->iam.service, str_eq(name, "*") ? "" : row->iam.arn, name);
        return;
    }
    if (statement->resources.len == 0 && is_asg)
        add_arns(statement, writing->scope, row->iam.service, row->iam.arn, "eks-*");
    else if (statement->resources.len == 0)
        add_type(statement, writing->scope, writing->type);

    /* Other kinds' nodes have the same cluster tags, so only this tag shows the kind. */
    if ((is_asg || writing->type == RESOURCE_INSTANCE) && (writing->kind != KIND_MANAGED || !str_eq(name, "*")))
        statement_require(statement, IAM_LIKE, name_tags[writing->kind], name);
}

static void forbid_if_allowed(struct statement *statement, const struct strvec *keys, const char *glob)
{
    AUTO_FREE char *pattern = iam_pattern("", glob);
    VEC_EACH (key, keys)
        if (iam_patterns_may_overlap(*key, pattern))
            statement_require(statement, IAM_NONE_LIKE, TAG_KEYS, pattern);
}

/* The keys that no kind may write are left to iam_deny. */
static void limit_keys(struct statement *statement, const struct writing *writing, const struct strvec *keys)
{
    if (!strvec_contains(keys, "*"))
        VEC_EACH (key, keys)
            statement_require(statement, IAM_ALL_LIKE, TAG_KEYS, *key);

    if (writing->kind == KIND_MANAGED && !is_attachment(writing->type))
        forbid_if_allowed(statement, keys, "k8s.io/cluster-autoscaler/enabled");
    if (group_kind_row(writing->kind)->is_controlled)
        for (const char *const *glob = controller_keys; *glob; glob++)
            if (!is_one_of(*glob, identifying_keys))
                forbid_if_allowed(statement, keys, *glob);
}

/* Without `names`, it is for any group of the clusters; where they cannot be tested for, any that has our marker. */
static void grant_write(const struct writing *writing, bool deletes, const struct strvec *names,
                        const struct strvec *keys)
{
    const struct resource_kind *row = resource_kind(writing->type);
    struct statement statement = {.purpose = deletes ? "Remove" : "Set"};
    strvec_add(&statement.actions, deletes ? row->iam.remove : row->iam.set);
    limit_to_cluster(&statement, writing);
    if (names) {
        VEC_EACH (name, names)
            add_groups(&statement, writing, *name);
    } else {
        add_groups(&statement, writing, "*");
        if (!cluster_is_testable(writing))
            require_tag(&statement, writing->marker, "");
    }
    limit_keys(&statement, writing, keys);
    statements_add(writing->statements, &statement);
}

static void grant_setting(const struct writing *writing, const struct needs *needs, const struct strvec *wanted)
{
    CLEANUP(strvec_done) struct strvec keys = {0};
    strvec_add(&keys, writing->marker);

    /* Where nothing is wanted, the marker is still rewritten as earlier tags go, or stay. */
    if (wanted->len == 0 || !strvec_contains(&needs->names, "*"))
        grant_write(writing, false, NULL, &keys);

    VEC_EACH (key, wanted)
        iam_patterns_add(&keys, *key);
    if (wanted->len > 0)
        grant_write(writing, false, &needs->names, &keys);
}

/* An owned tag may have any key and be on any group, since an earlier configuration may have set it. */
static void grant_removal(const struct writing *writing)
{
    CLEANUP(strvec_done) struct strvec keys = {0};
    strvec_add(&keys, "*");
    grant_write(writing, true, NULL, &keys);

    /* What a launch template gave is put back, whatever its key. Other policies allow that for the keys they set. */
    if (writing->scope->options->for_purge && kind_has_asg(writing->kind) && resource_kind(writing->type)->in_template)
        grant_write(writing, false, NULL, &keys);
}

/* Conditions are joined by "and", so each cluster tag takes a statement. False if none can be tested for. */
static bool grant_setting_by_cluster_tags(struct writing writing, const struct needs *needs)
{
    const struct resource_kind *row = resource_kind(writing.type);
    static const char *const of_karpenter[MOST_CLUSTER_TAGS] = {CLUSTER_KEY_PREFIX, JOINED_CLUSTER_KEY};
    bool is_karpenters = writing.kind == KIND_KARPENTER && writing.type == RESOURCE_INSTANCE;
    const char *const *cluster_tags = is_karpenters ? of_karpenter : row->iam.cluster_tags;
    if (!cluster_tags[0] || (str_eq(cluster_tags[0], CLUSTER_KEY_PREFIX) && glob_has_wildcard(writing.scope->clusters)))
        return false;
    for (size_t i = 0; i < MOST_CLUSTER_TAGS && (writing.cluster_tag = cluster_tags[i]); i++)
        grant_setting(&writing, needs, &needs->keys);
    return true;
}

/* Its group may not pass the cluster's tag on. With a glob, that tag is not tested for anyway. */
static void grant_joined_nodes(struct writing writing, const struct needs *needs)
{
    if (writing.kind != KIND_SELF_MANAGED || writing.type != RESOURCE_INSTANCE || !cluster_is_testable(&writing))
        return;
    writing.cluster_tag = JOINED_CLUSTER_KEY;
    grant_setting(&writing, needs, &needs->launch_keys);
    grant_removal(&writing);
}

static void grant_writes(const struct iam_scope *scope, enum group_kind kind, const struct needs *needs,
                         struct statements *statements)
{
    char marker[MARKER_KEY_SIZE];
    marker_key(scope->config->owner, marker);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (!kind_has_resource(kind, type) || (type != RESOURCE_ASG && !(needs->running & RUNNING_BIT(type))))
            continue;
        const struct writing writing = {scope, kind, type, marker, statements, NULL};
        bool gets_all = type == RESOURCE_ASG || !kind_has_asg(kind);
        if (!grant_setting_by_cluster_tags(writing, needs))
            grant_setting(&writing, needs, gets_all ? &needs->keys : &needs->launch_keys);
        grant_removal(&writing);
        grant_joined_nodes(writing, needs);
    }
}

void iam_grant(const struct iam_scope *scope, struct statements *statements)
{
    struct needs needs[KIND_COUNT], all = {0};
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++) {
        needs_of_kind(&scope->config->rules, kind, scope->clusters, &needs[kind]);
        all.running |= needs_listings(kind, needs[kind].running);
        all.reads_cluster |= needs[kind].reads_cluster ||
                             (needs[kind].turns_cluster_tags_off && scope->config->max_removals.form == LIMIT_AUTO);
        /* A node's template is read before a tag is removed from it, which `purge` may do under any policy. */
        bool removes = needs[kind].removes || !scope->options->read_only;
        all.reads_template |= needs[kind].reads_template || (kind_has_asg(kind) && needs[kind].running && removes);
        all.reads_instance_types |= needs[kind].reads_instance_types;
    }
    grant_listings(scope, &all, statements);
    grant_eks_reads(scope, all.reads_cluster, statements);
    if (scope->config->tag_policy)
        grant_tag_policy(statements);

    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!scope->options->read_only)
            grant_writes(scope, kind, &needs[kind], statements);
        needs_done(&needs[kind]);
    }
}

static void deny_keys(struct statement *denial, const char *glob)
{
    AUTO_FREE char *pattern = iam_pattern("", glob);
    statement_require(denial, IAM_ANY_LIKE, TAG_KEYS, pattern);
}

/* A denial binds the role's other policies too, so it names no action but the writes of tags that are granted here. */
static struct statement denial_of_writes(const char *purpose, const struct statements *statements)
{
    struct statement denial = {.purpose = purpose, .denies = true};
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        const struct resource_kind *row = resource_kind(type);
        VEC_EACH (statement, statements)
            VEC_EACH (action, &statement->actions)
                if (str_eq(*action, row->iam.set) || str_eq(*action, row->iam.remove))
                    add_action(&denial, *action);
    }
    if (denial.actions.len > 0)
        strvec_add(&denial.resources, "*");
    return denial;
}

void iam_deny(const struct config *config, struct statements *statements)
{
    struct statement by_key = denial_of_writes("ProtectKeys", statements);
    if (by_key.actions.len == 0)
        return;
    deny_keys(&by_key, "eks:*");
    deny_keys(&by_key, CLUSTER_KEY_PREFIX "*");
    deny_keys(&by_key, PAUSE_KEY);
    for (const char *const *glob = identifying_keys; *glob; glob++)
        deny_keys(&by_key, *glob);

    /* IAM cannot make an exception for the marker. */
    char marker[MARKER_KEY_SIZE];
    marker_key(config->owner, marker);
    VEC_EACH (glob, &config->protected_keys)
        if (!glob_match(*glob, marker))
            deny_keys(&by_key, *glob);

    /* A request without keys passes every test of them, and to ec2:DeleteTags it means every tag. */
    struct statement keyless = denial_of_writes("RequireKeys", statements);
    statement_require(&keyless, IAM_NULL, TAG_KEYS, "true");

    /* Where the statements fill several policies, these are in force before any grant. */
    *VEC_INSERT(statements, 0) = keyless;
    *VEC_INSERT(statements, 1) = by_key;
}
