#include "ekstagd/reconcile/planning.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/holds.h"
#include "ekstagd/reconcile/losses/losses.h"
#include "ekstagd/reconcile/node_templates.h"
#include "ekstagd/reconcile/objects.h"
#include "ekstagd/reconcile/parents.h"

#include <string.h>

bool planning_is_possible(const struct group *group, const struct resource *resource)
{
    return group->sources.built && !group_is_deleting(group) && !resource->seen.deleting;
}

static bool reads_hidden_tags(const struct group *group, const struct resource *resource)
{
    const struct mapping_input input = {.tags[FROM_RESOURCE_TAG] = &resource->tags};
    VEC_EACH (tag, &group->policy.mapped_tags)
        if (resource->type != RESOURCE_ASG && mapping_reads_hidden_tags(*tag, &input))
            return true;
    return false;
}

static const struct desired *variant_for(const struct group *group, const struct resource *resource,
                                         const struct key_outcomes *keys, struct parent_work *work)
{
    const struct resource_kind *kind = resource_kind(resource->type);
    const struct resource_role *role = &resource->role;
    struct desired_sources known = group->sources.known;
    known.charset = kind->charset;
    known.mapping.tags[FROM_RESOURCE_TAG] = &resource->tags;
    known.mapping.keys = keys;
    known.mapping.namespace = role->namespace;
    if (role->namespace_state == NAMESPACE_LOST) {
        known.mapping.gone = FROM_PARENT | (role->namespace ? 0 : FROM_BIT(FROM_NAMESPACE));
        known.mapping.keeps_fallback = true;
    }
    objects_add_sources(group, resource, &known.mapping);
    if (kind->is_copy && role->namespace_state < NAMESPACE_KNOWN)
        known.mapping.unreadable |= FROM_ORIGINAL;
    CLEANUP(tagset_done) struct tagset hidden = {0};
    if (reads_hidden_tags(group, resource)) {
        const struct template_gift gift = node_templates_gift(group, resource);
        const struct markers markers = markers_read(&resource->tags, group->env->config->owner, resource->origin);
        for (size_t i = 0; gift.tags && i < gift.tags->len; i++)
            if (!markers_hide_nothing(&markers, marker_hash(gift.tags->items[i].key)))
                tagset_put(&hidden, gift.tags->items[i].key, gift.tags->items[i].value, false);
        known.mapping.hidden_tags = &hidden;
        known.mapping.hidden_unread = gift.state == GIFT_UNREAD;
    }

    CLEANUP(tagset_done) struct tagset last_values = {0};
    CLEANUP(key_outcomes_done) struct key_outcomes parent = {0};
    tamper_values_before(&resource->tamperings, &last_values);
    known.mapping.last_values = &last_values;
    parents_foresee(group, resource, &known.mapping, work, &parent);
    known.mapping.parent_tags = &parent.tags;
    known.mapping.parent_unknown = &parent.unknown;
    known.mapping.parent_stale = &parent.stale;
    known.mapping.parent_from_cluster = &parent.the_clusters;
    return variants_get(group->sources.variants,
                        &(struct variant_request){&group->policy, &group->protection, &known, &group->sources.desired,
                                                  !kind->has_launch_flag, kind_has_asg(group->kind)});
}

void planning_forget_unused(struct group *group)
{
    size_t members = 0;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        members += group_members(group, type)->len;
    if (group->sources.variants && group->sources.variants->len > 2 * members)
        variants_done(group->sources.variants);
}

/* While changes wait, the marker is not rewritten only to forget keys that are absent: they may be wanted back. */
static void keep_marker(const struct resource *resource, struct plan *plan)
{
    if (plan->changes.len == 0 && resource->recent_writes.len == 0 && plan->marker_plan.suffices)
        plan->marker_differs = false;
}

/* Just after a write, a read that lacks the marker is not believed. A key that it lacks may have gone with that. */
static void repeat_marker(const struct resource *resource, struct plan *plan)
{
    VEC_EACH (change, &plan->changes)
        plan->marker_differs |= change->action == ACTION_ADD && resource->recent_writes.len > 0 && *plan->marker;
}

static void skip_all(struct plan *plan, enum skip_reason reason)
{
    VEC_FREE(&plan->skipped);
    VEC_EACH (change, &plan->changes) {
        change->skipped = reason;
        *VEC_PUSH(&plan->skipped) = *change;
    }
    plan->changes.len = 0;
    plan->marker_differs = false;
}

static enum plan_goal goal_of(const struct group *group)
{
    const struct reconciler_mode *mode = &group->env->options->mode;
    if (mode->undo)
        return GOAL_UNDO;
    if (mode->purge)
        return mode->keep_tags ? GOAL_RELEASE : GOAL_PURGE;
    return group->policy.upsert_only ? GOAL_UPSERT : GOAL_SYNC;
}

/* NULL if there are none, as for no id. */
static const struct reversals *reversals_of(const struct group *group, const char *id)
{
    if (goal_of(group) != GOAL_UNDO || !id)
        return NULL;
    const struct history_place place = {.account = group->env->account,
                                        .region = group->env->region,
                                        .cluster = group->cluster->name,
                                        .kind = group->kind,
                                        .resource = id};
    const struct past_resource *past = history_find(group->env->options->mode.undo, &place);
    return past ? &past->reversals : NULL;
}

bool planning_has_launch_tags(const struct group *group)
{
    if (goal_of(group) != GOAL_UNDO)
        return policy_has_launch_tags(&group->policy);
    VEC_EACH (asg, group_members(group, RESOURCE_ASG)) {
        const struct reversals *reversals = reversals_of(group, (*asg)->id);
        for (size_t i = 0; reversals && i < reversals->len; i++)
            if (reversals->items[i].before.launch)
                return true;
    }
    return false;
}

static bool is_left_out(const struct group *group)
{
    const struct env *env = group->env;
    return env->config->managed_only && group->kind != KIND_MANAGED && goal_of(group) <= GOAL_UPSERT;
}

/* Adds its own holds to those given, which are of losses. */
static void plan_with(const struct group *group, const struct resource *resource, const struct desired *desired,
                      struct holds *holds, struct plan *plan)
{
    bool losses_wait = holds->len > 0;
    const struct reversals *reversals = reversals_of(group, resource->id);
    const struct reversals *asg_reversals =
        resource->type == RESOURCE_INSTANCE ? reversals_of(group, tagset_value(&resource->tags, ASG_NAME_KEY)) : NULL;
    if (goal_of(group) == GOAL_UNDO ? !reversals && !asg_reversals : is_left_out(group)) {
        *plan = (struct plan){0};
        return;
    }

    bool is_partial = sources_are_partial(&group->sources) || desired->undecided.len > 0;
    holds_add(group, resource, desired, is_partial, holds);
    bool is_asg = resource->type == RESOURCE_ASG;
    const struct template_gift gift = is_asg ? sources_gift(&group->sources) : node_templates_gift(group, resource);
    plan_make(&(struct plan_input){.owner = group->env->config->owner,
                                   .desired = desired,
                                   .in_place = &resource->tags,
                                   .protection = &group->protection,
                                   .on_conflict = group->policy.on_conflict,
                                   .goal = goal_of(group),
                                   .holds = holds,
                                   .evicts_none = losses_wait,
                                   .reversals = reversals,
                                   .asg_reversals = asg_reversals,
                                   .launched_at = resource->seen.launched_at,
                                   .origin = resource->origin,
                                   .gift = gift,
                                   .unfit_for_launch = &group->launch_trial.refused,
                                   .unread_hints = &group->sources.hints.unread},
              plan);
    plan->is_partial = is_partial;
    plan->uses_gift |= gift.state != GIFT_NONE && reads_hidden_tags(group, resource);
    if (is_partial || losses_wait || (plan->uses_gift && gift.state == GIFT_UNREAD))
        keep_marker(resource, plan);
    repeat_marker(resource, plan);
    if (resource->role.left_alone)
        skip_all(plan, resource->role.left_alone);
    else if (group->sources.tag_policy_unread && !is_asg)
        skip_all(plan, SKIP_WAITING);
}

static void plan_unheld(const struct group *group, const struct resource *resource, const struct desired *desired,
                        struct plan *plan)
{
    struct holds holds = {0};
    plan_with(group, resource, desired, &holds, plan);
    VEC_FREE(&holds);
}

/* `desired` is that of the plan, or NULL if it has to be found again. */
static void hold_losses(const struct group *group, const struct resource *resource, const struct desired *desired,
                        struct plan *plan)
{
    struct holds holds = {0};
    VEC_EACH (change, &plan->changes) {
        enum skip_reason wait = change->loss ? losses_wait(group, resource, change) : SKIP_NONE;
        if (!wait && change_takes_over(change) && resource->announcement.is_awaited)
            wait = SKIP_UNLOGGED;
        if (wait)
            *VEC_PUSH(&holds) =
                (struct hold){change->key, change->loss == LOSS_REMOVAL ? NULL : change->new->value, wait};
    }

    /* A tag that is about to make room for another is not updated first. */
    VEC_EACH (skip, &plan->skipped)
        for (size_t i = 0, count = holds.len; skip->skipped == SKIP_NO_ROOM && skip->new &&i < count; i++)
            if (holds.items[i].reason == SKIP_UNCOUNTED && str_eq(holds.items[i].key, skip->key))
                *VEC_PUSH(&holds) = (struct hold){skip->key, skip->new->value, SKIP_UNCOUNTED};
    if (holds.len > 0 && !group_is_paused(group)) {
        CLEANUP(plan_done) struct plan unheld = *plan;
        plan_with(group, resource, desired ? desired : planning_desired(group, resource), &holds, plan);
        plan->uses_gift |= unheld.uses_gift;
    }
    VEC_FREE(&holds);
}

bool planning_is_a_wait(enum skip_reason reason)
{
    return reason == SKIP_WAITING || reason == SKIP_UNCOUNTED || reason == SKIP_HELD;
}

/* What follows a key waits with it. */
static void foresee_own_keys(const struct group *group, const struct resource *resource, const struct desired *desired,
                             bool holds, struct key_outcomes *keys)
{
    CLEANUP(plan_done) struct plan plan = {0};
    plan_unheld(group, resource, desired, &plan);
    if (holds)
        hold_losses(group, resource, desired, &plan);
    VEC_EACH (tag, &resource->tags)
        tagset_put(&keys->tags, tag->key, tag->value, false)->remembered = tag->remembered;
    VEC_EACH (change, &plan.changes) {
        if (change->action == ACTION_REMOVE)
            tagset_remove(&keys->tags, change->key);
        else
            tagset_put(&keys->tags, change->key, change->new ? change->new->value : change->old->value, false)
                ->remembered = change->action != ACTION_RELEASE;
        if (change->old && change->new && !str_eq(change->old->value, change->new->value))
            tagset_put(&keys->changing, change->key, "", false);
    }
    VEC_EACH (skip, &plan.skipped) {
        if (skip_counts_as_set(skip))
            tagset_put(&keys->tags, skip->key, skip->new->value, false)->remembered = true;
        else if (planning_is_a_wait(skip->skipped))
            tagset_put(&keys->unknown, skip->key, "", false);
    }
    desired_note_outcomes(desired, keys);
}

static const struct desired *desired_of(const struct group *group, const struct resource *resource, bool holds);

/* Or a node would lose what it was launched with, for want of a key that has no launch flag. */
static void add_keys_of_asg(const struct group *group, const struct resource *asg, bool holds,
                            struct key_outcomes *keys)
{
    CLEANUP(key_outcomes_done) struct key_outcomes above = {0};
    foresee_own_keys(group, asg, desired_of(group, asg, holds), holds, &above);
    VEC_EACH (tag, &above.unknown)
        if (!tagset_find(&keys->tags, tag->key))
            tagset_put(&keys->unknown, tag->key, "", false);
    VEC_EACH (tag, &above.tags) {
        if (tagset_find(&keys->tags, tag->key))
            continue;
        tagset_put(&keys->tags, tag->key, tag->value, false);
        if (tagset_find(&above.defaults, tag->key))
            tagset_put(&keys->defaults, tag->key, "", false);
        if (tagset_find(&above.the_clusters, tag->key))
            tagset_put(&keys->the_clusters, tag->key, "", false);
    }
}

static void foresee_keys(const struct group *group, const struct resource *resource, const struct desired *desired,
                         bool holds, struct key_outcomes *keys)
{
    const struct resources *asgs = group_members(group, RESOURCE_ASG);
    bool lacks_one = false;
    foresee_own_keys(group, resource, desired, holds, keys);
    VEC_EACH (tag, &group->policy.mapped_tags) {
        VEC_EACH (source, &(*tag)->sources) {
            if (source->from != FROM_KEY)
                continue;
            lacks_one |= !tagset_find(&keys->tags, source->key);
            if (sources_could_give(&group->sources, &group->policy, source->key))
                tagset_put(&keys->unknown, source->key, "", false);
        }
    }
    if (lacks_one && resource->type != RESOURCE_ASG && asgs->len > 0)
        add_keys_of_asg(group, asgs->items[0], holds, keys);
}

static const struct desired *desire_for_parent(const struct resource *parent)
{
    const struct group *group = parent->group;
    bool is_planned = group && group_tags_type(group, parent->type) && planning_is_possible(group, parent);
    return is_planned ? desired_of(group, parent, false) : NULL;
}

static const struct desired *desired_of(const struct group *group, const struct resource *resource, bool holds)
{
    if (!group->sources.variants)
        return resource_kind(resource->type)->has_launch_flag ? &group->sources.desired
                                                              : &group->sources.running_desired;
    struct parent_work work = {.desire = desire_for_parent, .make_plan = plan_unheld};
    const struct desired *desired = variant_for(group, resource, NULL, &work);
    for (size_t undecided = SIZE_MAX; desired_wants_round(&group->policy, desired, &undecided);) {
        CLEANUP(key_outcomes_done) struct key_outcomes keys = {0};
        foresee_keys(group, resource, desired, holds, &keys);
        desired = variant_for(group, resource, &keys, &work);
    }
    plan_done(&work.plan);
    return desired;
}

const struct desired *planning_desired(const struct group *group, const struct resource *resource)
{
    return desired_of(group, resource, true);
}

const struct desired *planning_desired_unheld(const struct group *group, const struct resource *resource)
{
    return desired_of(group, resource, false);
}

void planning_make_unheld(const struct group *group, const struct resource *resource, struct plan *plan)
{
    plan_unheld(group, resource, planning_desired_unheld(group, resource), plan);
}

void planning_hold_losses(const struct group *group, const struct resource *resource, struct plan *plan)
{
    /* A key that follows another may wait for a loss that is not the resource's own. */
    if (group->policy.mapped_reads & FROM_BIT(FROM_KEY)) {
        plan_done(plan);
        planning_make(group, resource, plan);
    } else {
        hold_losses(group, resource, NULL, plan);
    }
}

void planning_make(const struct group *group, const struct resource *resource, struct plan *plan)
{
    const struct desired *desired = planning_desired(group, resource);
    plan_unheld(group, resource, desired, plan);
    hold_losses(group, resource, desired, plan);
}

unsigned planning_digest(const struct plan *plan, struct step_limits limits)
{
    unsigned digest =
        TEXT_DIGEST_START ^ (unsigned)(limits.tags << 2 | limits.marker_alone << 1 | plan->marker_differs);
    VEC_EACH (change, &plan->changes) {
        digest = text_digest(text_digest(digest, action_name(change->action)), change->key);
        digest = text_digest(text_digest(digest, change->old ? change->old->value : NULL),
                             change->new ? change->new->value : NULL);
    }
    return text_digest(digest, plan->marker) | 1U;
}
