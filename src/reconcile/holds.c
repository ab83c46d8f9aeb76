#include "ekstagd/reconcile/holds.h"

#include "ekstagd/base/text.h"

static void hold_what_failed(const struct resource *resource, const struct desired *desired, double now,
                             struct holds *holds)
{
    VEC_EACH (refusal, &resource->refusals)
        if (backoff_waits(&refusal->backoff, now))
            *VEC_PUSH(holds) = (struct hold){refusal->key, refusal->value, SKIP_REFUSED};
    VEC_EACH (tampering, &resource->tamperings) {
        const struct desired_tag *tag = desired_find(desired, tampering->key);
        if (tag && tamper_delays_repair(tampering, now))
            *VEC_PUSH(holds) = (struct hold){tag->key, tag->value, SKIP_CONTESTED};
    }
}

/* A desired tag is not given up for room either: with the unread source's tags in view, another might be. */
static void hold_what_is_unread(const struct group *group, const struct resource *resource,
                                const struct desired *desired, struct holds *holds)
{
    const struct sources *sources = &group->sources;
    VEC_EACH (tag, &resource->tags)
        if (desired_find(desired, tag->key) || tagset_find(&desired->undecided, tag->key) ||
            sources_could_give(sources, &group->policy, tag->key))
            *VEC_PUSH(holds) = (struct hold){tag->key, NULL, SKIP_WAITING};
    VEC_EACH (tag, &desired->tags) {
        /* What runs has no launch flag, but waits for whatever its group's tag waits for. */
        const struct desired_tag *common = desired_find(&sources->desired, tag->key);
        struct desired_tag flagged = *tag;
        flagged.launch |= common && common->launch;

        /* The value in place may be that of a later source, which the tag policy has chosen. */
        bool may_be_chosen = sources->tag_policy_unread && policy_maps_key(&group->policy, tag->key) &&
                             tagset_find(&resource->tags, tag->key);
        if (may_be_chosen || sources_could_overrule(sources, &group->policy, group->kind, &flagged))
            *VEC_PUSH(holds) = (struct hold){tag->key, tag->value, SKIP_WAITING};
    }
}

/*
 * Instances would get such a tag without the marker, which takes the launch flag only once the template shows that
 * they have room. A denial will not pass, so it holds nothing up.
 */
static void hold_first_launch_tags(const struct group *group, const struct resource *asg, const struct desired *desired,
                                   struct holds *holds)
{
    const struct sources *sources = &group->sources;
    const struct tag *marker = marker_find(&asg->tags, group->env->config->owner);
    const struct error *error = sources->template_unread ? sources->template->poll.error : NULL;
    if (!sources->template_unread || (error && error->kind == ERROR_DENIED) || (marker && marker->launch))
        return;
    VEC_EACH (tag, &desired->tags) {
        const struct tag *old = tagset_find(&asg->tags, tag->key);
        bool is_repair = tamper_find(&asg->tamperings, tag->key);
        if (tag->launch && !(old && old->launch) && !is_repair)
            *VEC_PUSH(holds) = (struct hold){tag->key, tag->value, SKIP_WAITING};
    }
}

void holds_add(const struct group *group, const struct resource *resource, const struct desired *desired,
               bool is_partial, struct holds *holds)
{
    hold_what_failed(resource, desired, env_now(group->env), holds);
    if (is_partial)
        hold_what_is_unread(group, resource, desired, holds);
    if (resource->type == RESOURCE_ASG)
        hold_first_launch_tags(group, resource, desired, holds);
}
