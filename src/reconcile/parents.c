#include "ekstagd/reconcile/parents.h"

#include "ekstagd/base/text.h"

/* Someone else's tag stays whatever the sources say, unless it is to be overwritten. */
static bool is_undecided(const struct group *group, const struct desired *desired, const char *key,
                         const struct tag *tag)
{
    return (tagset_find(&desired->undecided, key) || sources_could_give(&group->sources, &group->policy, key)) &&
           (!tag || tag->remembered || policy_on_conflict(&group->policy, key) == CONFLICT_OVERWRITE);
}

/* What the parent's tag will be once its own plan is carried out, so that `plan` can foretell a child's. */
static void foresee_tag(const struct resource *parent, const char *key, struct parent_work *work,
                        struct key_outcomes *foreseen)
{
    const struct group *group = parent->group;
    const struct tag *tag = tagset_find(&parent->tags, key);
    if (tag)
        tagset_put(&foreseen->tags, key, tag->value, false);
    if (group && !group->sources.built)
        tagset_put(&foreseen->unknown, key, "", false);
    const struct desired *desired = work->desired = work->desired ? work->desired : work->desire(parent);
    if (!group || !desired)
        return;
    const struct desired_tag *wanted = desired_find(desired, key);
    if (!wanted && is_undecided(group, desired, key, tag))
        tagset_put(&foreseen->unknown, key, "", false);
    if (wanted && wanted->is_the_clusters && (!tag || tag->remembered))
        tagset_put(&foreseen->the_clusters, key, "", false);
    if (wanted ? tag && str_eq(tag->value, wanted->value) : !tag || !tag->remembered)
        return;

    if (!work->is_planned)
        work->make_plan(group, parent, desired, &work->plan);
    work->is_planned = true;
    VEC_EACH (change, &work->plan.changes) {
        if (str_eq(change->key, key) && change->new)
            tagset_put(&foreseen->tags, key, change->new->value, false);
        else if (str_eq(change->key, key) && change->action == ACTION_REMOVE)
            tagset_remove(&foreseen->tags, key);
    }
    VEC_EACH (change, &work->plan.skipped) {
        if (skip_counts_as_set(change) && str_eq(change->key, key))
            tagset_put(&foreseen->tags, key, change->new->value, false);
        else if (change->skipped == SKIP_WAITING && str_eq(change->key, key))
            tagset_put(&foreseen->unknown, key, "", false);
    }
}

static bool was_edited(const struct resource *resource, const char *owner, const char *key)
{
    const struct markers markers = markers_read(&resource->tags, owner, resource->origin);
    return marker_disproves(&markers.own.marker, markers.own.verified, marker_hash(key));
}

/* Someone else's may be taken over, and one of ours that someone has edited may be left to them. */
static bool may_change_hands(const struct resource *asg, const struct tag *tag)
{
    const struct group *group = asg->group;
    return tag->remembered ? was_edited(asg, group->env->config->owner, tag->key)
                           : policy_on_conflict(&group->policy, tag->key) != CONFLICT_KEEP;
}

static bool ends_up_someone_elses(const struct resource *asg, const struct tag *tag, const struct parent_work *work)
{
    CLEANUP(plan_done) struct plan plan = {0};
    const struct desired *desired = asg->group && may_change_hands(asg, tag) ? work->desire(asg) : NULL;
    if (desired)
        work->make_plan(asg->group, asg, desired, &plan);
    VEC_EACH (change, &plan.changes)
        if (str_eq(change->key, tag->key))
            return change->action == ACTION_RELEASE;
    return !tag->remembered;
}

/* Only someone else's tag is passed down. Ours comes from sources that the node has too, and may wait for its trial. */
static void foresee_asg(const struct group *group, const struct resource *instance, const struct parent_work *work,
                        struct tagset *foreseen)
{
    const char *name = tagset_value(&instance->tags, ASG_NAME_KEY);
    const struct resource *asg = store_find(&group->sources.inventory->store, RESOURCE_ASG, name);
    VEC_EACH (tag, &group->policy.mapped_tags) {
        const struct tag *theirs = asg ? tagset_find(&asg->tags, (*tag)->key) : NULL;
        if (theirs && mapped_tag_source(*tag, FROM_PARENT_TAG) && ends_up_someone_elses(asg, theirs, work))
            tagset_put(foreseen, theirs->key, theirs->value, false);
    }
}

/* A former disk's last value may have been edited or deleted unseen, so a snapshot's own is the better witness. */
static bool is_stale_on(const struct resource *parent, const struct desired *desired, const char *key)
{
    if (parent->role.namespace_state != NAMESPACE_LOST || !desired)
        return false;
    const struct tag *tag = tagset_find(&parent->tags, key);
    const struct desired_tag *wanted = desired_find(desired, key);
    return (!tag || tag->remembered) &&
           (!wanted || wanted->is_default || wanted->is_the_clusters || str_eq(wanted->from, LAST_VALUE_NAME));
}

void parents_foresee(const struct group *group, const struct resource *resource, const struct mapping_input *mapping,
                     struct parent_work *work, struct key_outcomes *foreseen)
{
    if (resource->type == RESOURCE_INSTANCE && (group->policy.mapped_reads & FROM_BIT(FROM_PARENT_TAG)))
        foresee_asg(group, resource, work, &foreseen->tags);
    if (!(group->policy.mapped_reads & FROM_PARENT) || !type_takes_from_parent(resource->type))
        return;
    const struct resource *parent = store_parent(&group->sources.inventory->store, resource);
    const struct tagset *untended =
        resource_kind(resource->type)->is_copy ? inventory_untended_tags(group->sources.inventory, resource) : NULL;

    /* Such a volume may be in a group after all. */
    bool is_in_doubt =
        parent && !parent->group && (parent->role.left_alone == SKIP_WAITING || group->env->options->mode.only.len > 0);
    VEC_EACH (tag, &group->policy.mapped_tags) {
        if ((!parent && !untended) || !mapping_needs_parent(*tag, mapping))
            continue;
        if (untended && mapped_tag_source(*tag, FROM_PARENT_TAG)) {
            mapping_read_off(*tag, mapping, untended, &foreseen->tags);
            if (is_in_doubt && !tagset_find(&foreseen->tags, (*tag)->key))
                tagset_put(&foreseen->unknown, (*tag)->key, "", false);
        } else if (parent) {
            foresee_tag(parent, (*tag)->key, work, foreseen);
            if (is_stale_on(parent, work->desired, (*tag)->key) &&
                !was_edited(resource, group->env->config->owner, (*tag)->key))
                tagset_put(&foreseen->stale, (*tag)->key, "", false);
        }
    }
}
