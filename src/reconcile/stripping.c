#include "ekstagd/reconcile/stripping.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"
#include "ekstagd/reconcile/planning.h"

static bool is_the_controllers(const struct resource *resource)
{
    return resource->group->protection.controlled && tagset_find(&resource->tags, CONTROLLER_CLUSTER_KEY);
}

static bool was_stripped(const struct resource *resource)
{
    VEC_EACH (tampering, &resource->tamperings)
        if (tampering->unrepaired && !tagset_find(&resource->tags, tampering->key))
            return true;
    return false;
}

/* A mapped key is named even where it has no value yet, so that the next Ingress does not change the answer. */
static char *keys_to_spare(const struct group *group, const struct resource *resource)
{
    CLEANUP(tagset_done) struct tagset keys = {0};
    VEC_EACH (tag, &planning_desired(group, resource)->tags)
        tagset_put(&keys, tag->key, "", false);
    VEC_EACH (tag, &group->policy.mapped_tags)
        if (!key_is_protected(&group->protection, (*tag)->key))
            tagset_put(&keys, (*tag)->key, "", false);

    struct buf list = {0};
    VEC_EACH (tag, &keys)
        buf_printf(&list, "%s,", tag->key);
    buf_printf(&list, MARKER_KEY_PREFIX "%s", group->env->config->owner);
    return buf_take(&list);
}

void stripping_check(struct group *group, const struct resource *resource)
{
    if (!was_stripped(resource) || !is_the_controllers(resource))
        return;
    AUTO_FREE char *keys = keys_to_spare(group, resource);
    if (str_eq(keys, group->keys_to_spare))
        return;
    AUTO_FREE char *advice = xasprintf("the Load Balancer Controller removes the tags that it did not set, unless it "
                                       "is started with --external-managed-tags=%s",
                                       keys);
    struct finding finding = group_place(group, resource);
    finding.type = FINDING_CONTESTED;
    finding.subject = "tags were removed";
    finding.detail = advice;
    finding_log(&finding, LEVEL_WARNING, "tag.stripped", "", 1);
    str_replace(&group->keys_to_spare, keys);
}
