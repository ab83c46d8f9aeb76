#include "ekstagd/cli/explanation.h"

#include "ekstagd/reconcile/target.h"

static void explain_resource(struct explanation *explanation, const struct resource *resource)
{
    static const struct desired nothing;
    const struct group *group = explanation->group;
    const struct resource blank = {.type = RESOURCE_ASG, .group = (struct group *)group};
    const struct resource *subject = resource ? resource : &blank;
    const struct desired *desired = subject->type == RESOURCE_ASG ? &group->desired : &group->running_desired;

    struct explained_resource *explained = VEC_PUSH(&explanation->resources);
    explained->resource = resource;
    explained->planned = group->desired_built && !group->nodegroup.deleting && !subject->deleting;
    CLEANUP(plan_done) struct plan plan = {0};
    if (explained->planned)
        resource_plan(subject, &plan);
    explained->differs = plan.changes.len > 0;
    size_t used = tagset_slots_used(&subject->tags);
    explained->free_slots = explained->planned && !plan.read_only ? plan.free_slots
                            : used < TAG_LIMIT                    ? TAG_LIMIT - used
                                                                  : 0;
    verdicts_make(&(struct verdict_input){.owner = group->target->fleet->config->owner,
                                          .policy = &group->policy,
                                          .protection = &group->protection,
                                          .desired = explained->planned ? desired : &nothing,
                                          .in_place = &subject->tags,
                                          .plan = &plan,
                                          .paused = group_is_paused(group)},
                  &explained->verdicts);
}

static void note_if_filtered(struct explanation *explanation, enum source source, const char *key)
{
    const struct source_policy *policy = &explanation->group->policy.sources[source];
    if (policy->enabled && !source_admits(policy, key))
        *VEC_PUSH(&explanation->notes) =
            xasprintf("%s: \"%s\" is left out by include or exclude", source_name(source), key);
}

static void note_sources(struct explanation *explanation)
{
    const struct group *group = explanation->group;
    VEC_EACH (taint, &group->nodegroup.taints)
        note_if_filtered(explanation, SOURCE_TAINTS, taint->key);
    VEC_EACH (label, &group->nodegroup.labels)
        note_if_filtered(explanation, SOURCE_LABELS, label->key);
    VEC_EACH (tag, &group->nodegroup.tags)
        note_if_filtered(explanation, SOURCE_TAGS, tag->key);
    VEC_EACH (tag, &group->cluster->tags)
        note_if_filtered(explanation, SOURCE_CLUSTER_TAGS, tag->key);
    VEC_EACH (note, &group->hints.notes)
        *VEC_PUSH(&explanation->notes) = xasprintf("hints: %s", *note);
}

static const char *standing_of(const struct group *group)
{
    if (!group->desired_built)
        return "its sources could not be read, so only the tags in place are shown";
    if (group->nodegroup.deleting)
        return "it is being deleted, so it is left alone";
    if (group_is_paused(group))
        return "it is paused by the tag " PAUSE_KEY "=true, so nothing is written";
    return NULL;
}

void explanation_make(const struct group *group, struct explanation *explanation)
{
    *explanation = (struct explanation){.group = group};
    const struct resource *resource;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        for (size_t i = 0; (resource = group_resource(group, i)); i++)
            if (resource->type == type)
                explain_resource(explanation, resource);
    if (explanation->resources.len == 0)
        explain_resource(explanation, NULL);

    if (standing_of(group))
        strvec_add(&explanation->notes, standing_of(group));
    note_sources(explanation);
}

void explanation_done(struct explanation *explanation)
{
    VEC_EACH (explained, &explanation->resources)
        VEC_FREE(&explained->verdicts);
    VEC_FREE(&explanation->resources);
    strvec_done(&explanation->notes);
}
