#include "ekstagd/reconcile/ties.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/scope.h"
#include "ekstagd/reconcile/sources.h"

#include <string.h>

void ties_release(struct resource *asg)
{
    if (asg->group && asg->group->kind == KIND_SELF_MANAGED)
        group_free(asg->group);
    else if (asg->group)
        group_remove_asg(asg->group, asg);
}

static bool outranks(const struct group *group, const struct group *holder)
{
    if (!holder || holder->kind == KIND_SELF_MANAGED)
        return true;
    int order = strcmp(group->cluster->name, holder->cluster->name);
    return (order ? order : strcmp(group->name, holder->name)) < 0;
}

void ties_update_managed(struct group *group)
{
    for (size_t i = group->asgs.len; i-- > 0;)
        if (!strvec_contains(&group->nodegroup.asg_names, group->asgs.items[i]->id))
            group_remove_asg(group, group->asgs.items[i]);

    VEC_EACH (name, &group->nodegroup.asg_names) {
        struct resource *asg = resources_find(&group->target->asgs, *name);
        if (asg && outranks(group, asg->group)) {
            ties_release(asg);
            group_add_asg(group, asg);
        }
    }
}

/* The first cluster in scope that the Auto Scaling group is tagged for; NULL if there is none, or it is too soon to
 * say. */
static struct cluster *cluster_of_self_managed(const struct target *target, const struct resource *asg)
{
    VEC_EACH (tag, &asg->tags) {
        const char *name = str_after(tag->key, "kubernetes.io/cluster/");
        if (!name || !glob_match_any(&target->patterns, name))
            continue;
        size_t index;
        struct cluster *cluster = scope_find(target, name, &index);
        if (cluster ? !cluster_is_missing(cluster) : !scope_is_known(target))
            return cluster && cluster->listing.read_at > 0 ? cluster : NULL;
    }
    return NULL;
}

/* It may be a node group's, with the tag that says so removed. Taking it for self-managed would strip our tags. */
static bool may_be_of_unread_nodegroup(const struct cluster *cluster, const struct resource *asg)
{
    if (!str_after(asg->id, "eks-") && !tagset_find(&asg->tags, ASG_CLUSTER_KEY))
        return false;
    VEC_EACH (group, &cluster->groups)
        if ((*group)->kind == KIND_MANAGED && (*group)->description.read_at == 0)
            return true;
    return false;
}

static void update_self_managed(struct target *target, struct resource *asg)
{
    struct cluster *cluster = asg->names_nodegroup ? NULL : cluster_of_self_managed(target, asg);
    if (asg->group && asg->group->cluster != cluster)
        group_free(asg->group);
    if (asg->group || !cluster || may_be_of_unread_nodegroup(cluster, asg))
        return;

    struct group *group = group_new(cluster, KIND_SELF_MANAGED, asg->id);
    if (group) {
        group_add_asg(group, asg);
        group_wake(group, target_now(target));
    }
}

void ties_update_all(struct target *target)
{
    target->ties_stale = false;
    VEC_EACH (cluster, &target->clusters) {
        /* By index: tying frees self-managed groups, which sort after the managed ones. */
        for (size_t i = 0; i < (*cluster)->groups.len; i++) {
            struct group *group = (*cluster)->groups.items[i];
            if (group->asgs.len < group->nodegroup.asg_names.len)
                ties_update_managed(group);
        }
    }
    VEC_EACH (asg, &target->asgs)
        if ((*asg)->group ? (*asg)->group->kind == KIND_SELF_MANAGED : !(*asg)->names_nodegroup)
            update_self_managed(target, *asg);
}

void ties_follow_lead(struct target *target, const struct resource *asg, bool is_new)
{
    if (asg->group || !asg->names_nodegroup || asg->deleting || target->fleet->options.once)
        return;
    const char *cluster_name = tagset_value(&asg->tags, ASG_CLUSTER_KEY);
    const char *name = tagset_value(&asg->tags, ASG_NODEGROUP_KEY);
    if (!cluster_name || !eks_name_is_valid(name) || !scope_covers(target, cluster_name))
        return;

    size_t index;
    struct cluster *cluster = scope_find(target, cluster_name, &index);
    if (!cluster && is_new && target->cluster_listing.began < target->asg_listing.began)
        scope_list_clusters(target);
    if (!cluster || reading_state(&cluster->listing, 0) != READING_GOOD)
        return;

    struct group *group = cluster_find_group(cluster, KIND_MANAGED, name, &index);
    if (!group && is_new)
        cluster_discover(cluster, KIND_MANAGED, name);
    else if (group && !group->description.error && !strvec_contains(&group->nodegroup.asg_names, asg->id) &&
             (is_new || group->nodegroup.asg_names.len == 0))
        sources_request_description(group, AWS_URGENT);
}
