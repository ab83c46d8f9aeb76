#include "ekstagd/cli/output/explanation.h"

static void explain_resource(struct explanation *explanation, const struct resource_view *resource)
{
    static const struct desired nothing;
    const struct group_view *group = explanation->group;
    const struct plan *plan = &resource->plan;

    struct explained_resource *explained = VEC_PUSH(&explanation->resources);
    explained->resource = resource->id ? resource : NULL;
    explained->differs = plan->changes.len > 0;
    size_t used = tagset_slots_used(resource->tags);
    explained->free_slots = resource->desired && !plan->read_only ? plan->free_slots
                            : used < TAG_LIMIT                    ? TAG_LIMIT - used
                                                                  : 0;
    verdicts_make(&(struct verdict_input){.owner = group->owner,
                                          .policy = group->policy,
                                          .protection = group->protection,
                                          .desired = resource->desired ? resource->desired : &nothing,
                                          .in_place = resource->tags,
                                          .origin = resource->origin,
                                          .plan = plan,
                                          .paused = group->paused},
                  &explained->verdicts);
}

static void note_if_filtered(struct explanation *explanation, enum source source, const char *key)
{
    const struct source_policy *policy = &explanation->group->policy->sources[source];
    if (policy->enabled && !source_admits(policy, key))
        *VEC_PUSH(&explanation->notes) =
            xasprintf("%s: \"%s\" is left out by include or exclude", source_name(source), key);
}

static void note_sources(struct explanation *explanation)
{
    const struct group_view *group = explanation->group;
    static const struct nodegroup none;
    const struct nodegroup *nodegroup = group->nodegroup ? group->nodegroup : &none;
    VEC_EACH (taint, &nodegroup->taints)
        note_if_filtered(explanation, SOURCE_TAINTS, taint->key);
    VEC_EACH (label, &nodegroup->labels)
        note_if_filtered(explanation, SOURCE_LABELS, label->key);
    VEC_EACH (tag, &nodegroup->tags)
        note_if_filtered(explanation, SOURCE_TAGS, tag->key);
    VEC_EACH (tag, group->cluster_tags)
        note_if_filtered(explanation, SOURCE_CLUSTER_TAGS, tag->key);
    VEC_EACH (note, &group->hints->notes)
        *VEC_PUSH(&explanation->notes) = xasprintf("hints: %s", *note);
}

static void note_empty_mappings(struct explanation *explanation)
{
    const struct group_view *group = explanation->group;
    VEC_EACH (tag, &group->policy->mapped_tags) {
        const char *key = (*tag)->key;
        size_t without = 0;
        VEC_EACH (resource, &group->resources)
            without += resource->desired && !desired_find(resource->desired, key) &&
                       !tagset_find(resource->tags, key) && !tagset_find(&resource->desired->undecided, key) &&
                       ((*tag)->launch || !kind_has_asg(group->kind) || resource->type == RESOURCE_ASG);
        AUTO_FREE char *sources = without ? mapped_tag_describe(*tag) : NULL;
        if (without)
            *VEC_PUSH(&explanation->notes) = xasprintf(
                "mapped_tags: where %s is missing, none of these has a value that can be written: %s", key, sources);
    }
}

static const char *standing_of(const struct group_view *group)
{
    if (!group->sources_read)
        return "its sources could not be read, so only the tags in place are shown";
    if (group->deleting)
        return "it is being deleted, so it is left alone";
    if (group->paused)
        return "it is paused by the tag " PAUSE_KEY "=true, so nothing is written";
    return group->sources_partial ? "a source could not be read, so the keys that it could give stay as they are"
                                  : NULL;
}

void explanation_make(const struct group_view *group, struct explanation *explanation)
{
    *explanation = (struct explanation){.group = group};
    VEC_EACH (resource, &group->resources)
        explain_resource(explanation, resource);
    if (standing_of(group))
        strvec_add(&explanation->notes, standing_of(group));
    note_empty_mappings(explanation);
    note_sources(explanation);
}

void explanation_done(struct explanation *explanation)
{
    VEC_EACH (explained, &explanation->resources)
        VEC_FREE(&explained->verdicts);
    VEC_FREE(&explanation->resources);
    strvec_done(&explanation->notes);
}
