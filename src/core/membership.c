#include "ekstagd/core/membership.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"
#include "ekstagd/core/ownership.h"

#include <string.h>

static bool may_exist(const struct strvec *clusters, const char *name)
{
    return !clusters || strvec_has_sorted(clusters, name);
}

static bool says_shared(const struct tag *tag)
{
    return str_after(tag->key, CLUSTER_KEY_PREFIX) && !str_eq(tag->value, "owned");
}

void membership_add_name(struct membership *membership, const char *name)
{
    if (!membership->cluster)
        membership->cluster = name;
    else if (!str_eq(membership->cluster, name))
        membership->left_alone = SKIP_TWO_CLUSTERS;
}

struct membership membership_of(const struct evidence *evidence)
{
    const char *joined = tagset_value(evidence->tags, JOINED_CLUSTER_KEY), *first = tags_first_cluster(evidence->tags);
    const struct membership *original = evidence->original;
    struct membership found = {.cluster = joined, .by = joined ? BY_EKS : BY_TAG};
    if (!joined && evidence->node && evidence->node->cluster)
        found =
            (struct membership){evidence->node->cluster, evidence->node->left_alone, .is_bare = !first, .by = BY_NODE};

    bool is_decided = found.cluster, is_shared = false;
    const char *likeliest = is_decided ? found.cluster : original && original->cluster ? original->cluster : first;
    VEC_EACH (tag, evidence->tags) {
        const char *name = tag_cluster(tag);
        if (!name || (is_decided && !says_shared(tag)))
            continue;
        found.doubts_a_name |= !str_eq(name, likeliest);
        if (!may_exist(evidence->clusters, name))
            continue;
        is_shared |= says_shared(tag);
        if (!is_decided)
            membership_add_name(&found, name);
    }
    if (is_shared && !found.left_alone)
        found.left_alone = SKIP_SHARED;
    if (found.cluster || !original)
        return found;
    return (struct membership){original->cluster, original->left_alone, original->is_bare,
                               found.doubts_a_name || original->doubts_a_name, BY_ORIGINAL};
}

struct membership membership_of_asg(const struct tagset *tags, const struct strvec *clusters)
{
    struct membership named = {0}, owned = {0};
    size_t names = 0;
    VEC_EACH (tag, tags) {
        const char *name = str_after(tag->key, CLUSTER_KEY_PREFIX);
        names += name != NULL;
        if (!name || !may_exist(clusters, name))
            continue;
        membership_add_name(&named, name);
        if (!says_shared(tag))
            membership_add_name(&owned, name);
    }
    struct membership found = owned.cluster ? owned : named;
    found.doubts_a_name = names > 1;
    return found;
}

/* Auto Mode comes first, since its nodes may have Karpenter's keys as well. */
const char *membership_pool(enum resource_type type, const struct tagset *tags, enum group_kind *kind)
{
    for (*kind = 0; *kind < KIND_COUNT; ++*kind) {
        const char *key = group_kind_row(*kind)->pool_key;
        if (key && kind_has_resource(*kind, type) && tagset_find(tags, key))
            return tagset_value(tags, key);
    }
    return NULL;
}

bool membership_may_be_stray(const struct tagset *tags, const char *owner)
{
    return !tags_first_cluster(tags) && (tags_look_like_kubernetes(tags) || marker_find(tags, owner));
}

char *membership_cluster_in_id(enum resource_type type, const char *id)
{
    const struct resource_kind *kind = resource_kind(type);
    const char *name = strstr(id, kind->iam.arn) + strlen(kind->iam.arn);
    return xstrndup(name, strlen(name) - strlen(kind->after_cluster));
}

bool membership_was_a_nodes(const struct tagset *tags)
{
    enum group_kind kind;
    return membership_pool(RESOURCE_VOLUME, tags, &kind) || tagset_find(tags, ASG_NODEGROUP_KEY);
}
