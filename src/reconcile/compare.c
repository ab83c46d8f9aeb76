#include "ekstagd/reconcile/compare.h"

#include "ekstagd/reconcile/findings.h"
#include "ekstagd/reconcile/launch_trial.h"
#include "ekstagd/reconcile/losses/losses.h"
#include "ekstagd/reconcile/node_templates.h"
#include "ekstagd/reconcile/objects.h"
#include "ekstagd/reconcile/planning.h"
#include "ekstagd/reconcile/stripping.h"

#include <math.h>
#include <string.h>

struct round {
    struct group *group;
    struct timing timing;
    double learnt_at;
    double new_work_since;    /* that, or later, to keep the part at hand in order */
    bool all_stale;           /* no earlier plan holds */
    bool losses_stale;        /* none that loses something does */
    bool keeps_drift;         /* drift has been reported, and goes on only if it is found again */
    bool compared_all, quiet; /* so far */
    bool failed, drifted, differs, uses_gifts;
    size_t losses;
    size_t notable; /* findings, other than of a change that is simply to be made */
};

static void note_pending(struct round *round, struct finding finding)
{
    const struct reconciler_options *options = round->group->env->options;
    struct conditions *conditions = &round->group->comparison.conditions;
    bool unsynced = finding.paused || (options->mode.dry_run && !options->once);
    round->drifted = true;
    if (!unsynced && !finding.tampered) {
        /* A change that is about to be made is no drift, but drift that was reported lasts until it is made. */
        conditions_keep(conditions, &finding);
        return;
    }
    finding.tampered = !unsynced;
    finding.fields[FIELD_REASON] = unsynced ? "unsynced" : "tampered";
    conditions_note(conditions, &finding);
    round->notable++;
}

/* A hold may be of thousands, so those are not planned again at each write, and are reported only when all are. */
static bool is_carried_over(const struct round *round, const struct finding *finding)
{
    return finding->skipped == SKIP_HELD && finding->resource_type != RESOURCE_ASG && !round->all_stale &&
           !round->losses_stale;
}

static void note_finding(void *context, const struct finding *finding)
{
    struct round *round = context;
    struct comparison *comparison = &round->group->comparison;
    if (finding->type == FINDING_PENDING) {
        note_pending(round, *finding);
        return;
    }
    if (finding->skipped == SKIP_HELD) {
        if (!is_carried_over(round, finding))
            conditions_note(&comparison->conditions, finding);
        return;
    }
    round->notable++;
    round->failed |= finding->type == FINDING_FAILURE;
    if (finding->type == FINDING_SKIPPED)
        comparison->skipped[finding->skipped]++;
    if (finding->skipped != SKIP_PROTECTED || log_wants(LEVEL_DEBUG))
        conditions_note(&comparison->conditions, finding);
}

static bool has_step(const struct resource *resource, const struct plan *plan)
{
    struct step step;
    return step_next(plan, resource->retry.limits, &step);
}

static void note_work(const struct round *round, struct resource *resource, const struct plan *plan)
{
    struct resource_work *work = &resource->work;
    struct part *part = round->group->parts[resource->type];
    double now = round->timing.now;
    work->differs = !plan_is_empty(plan);
    work->drifted = plan->changes.len > 0 || resource->losses.count > 0;
    work->pending = (unsigned char)plan->changes.len;
    work->uses_gift = plan->uses_gift;
    bool is_uncounted = false;
    work->held = 0;
    VEC_EACH (change, &plan->skipped) {
        if (change->skipped == SKIP_UNCOUNTED || change->skipped == SKIP_CONTESTED)
            work->pending++;
        if (change->skipped == SKIP_HELD)
            work->held++;
        is_uncounted |= change->skipped == SKIP_UNCOUNTED;
    }

    /* No tag goes without its marker, so while that must wait, all do. */
    work->sendable = work->differs && part->writable && !backoff_waits(&resource->retry.backoff, now) &&
                     !tamper_delays_repair(tamper_find(&resource->tamperings, plan->marker_key), now) &&
                     has_step(resource, plan);

    /* A single pass counts soon, and then needs fewer calls. */
    work->sendable &= !(is_uncounted && round->timing.once);
    unsigned digest = work->sendable ? planning_digest(plan, resource->retry.limits) : 0;

    /* What someone else has just done may be another copy's work, from sources that are newer than ours. */
    bool is_other_work = (resource->changed_by_others || round->group->reconfigured) && digest != work->digest;
    if (!work->sendable || is_other_work) {
        part_drop_work(part, resource);
        work->queued_at = 0;
    }
    if (work->sendable && work->since == 0) {
        work->since = round->new_work_since;
        work->queued_at = round->group->mark.queued_at;
    }
    work->digest = digest;
    resource->changed_by_others = false;
}

/* Stale sources cannot tell tampering from a change that another copy has rightly made. True if the plan is outdated.
 */
static bool judge_tampering(const struct round *round, struct resource *resource, const struct plan *plan)
{
    const struct group *group = round->group;
    if (group->env->options->mode.dry_run || group->comparison.paused) {
        tamper_forget_all(&resource->tamperings);
        resource->work.judged = true;
        return false;
    }
    if (resource->work.since > group->progress.confirmed_since)
        return false;
    if (!resource->work.judged) {
        const struct markers markers = markers_read(&resource->tags, group->env->config->owner, resource->origin);
        tamper_suspect_at_first_sight(&resource->tamperings, &markers, plan);
    }
    resource->work.judged = true;
    bool is_partial = sources_are_partial(&group->sources) ||
                      (resource->tamperings.len > 0 && planning_desired(group, resource)->undecided.len > 0);
    return tamper_judge(&resource->tamperings, &round->timing, &resource->tags, plan, is_partial);
}

static bool has_a_wait(const struct plan *plan)
{
    VEC_EACH (skip, &plan->skipped)
        if (planning_is_a_wait(skip->skipped))
            return true;
    return plan->is_partial;
}

/* A disk's snapshots are in the cluster's group, which hears nothing of this one's sources. */
static void tell_children(struct resource *parent, const struct plan *plan)
{
    bool waits = has_a_wait(plan);
    bool is_news = waits != parent->work.waits || parent->type == RESOURCE_VOLUME;
    parent->work.waits = waits;
    if (is_news && parent->type == RESOURCE_ASG)
        group_note_asg_change(parent->group);
    for (enum resource_type type = parent->type + 1; is_news && type < RESOURCE_TYPE_COUNT; type++) {
        const struct resources children = store_children(&parent->group->sources.inventory->store, type, parent->id);
        VEC_EACH (child, &children)
            if (type_takes_from_parent(type) && (*child)->group && ((*child)->group->policy.mapped_reads & FROM_PARENT))
                group_note_change(*child);
    }
}

static void compare_resource(struct round *round, struct resource *resource)
{
    struct group *group = round->group;
    CLEANUP(plan_done) struct plan plan = {0};
    planning_make_unheld(group, resource, &plan);
    if (objects_doubt(group, resource, &plan)) {
        plan_done(&plan);
        planning_make_unheld(group, resource, &plan);
    }
    write_errors_prune(resource, &plan);
    losses_note(group, resource, &plan);
    planning_hold_losses(group, resource, &plan);
    note_work(round, resource, &plan);
    if (judge_tampering(round, resource, &plan)) {
        plan_done(&plan);
        planning_make(group, resource, &plan);
        note_work(round, resource, &plan);
    }

    stripping_check(group, resource);
    objects_want(group, resource);
    if (plan.uses_gift)
        node_templates_want(group, resource);
    tell_children(resource, &plan);

    size_t notable = round->notable;
    findings_of_resource(&(struct finding_sink){note_finding, round}, group, resource, &plan);
    resource->work.quiet = round->notable == notable && resource->work.judged && resource->tamperings.len == 0 &&
                           !resource->retry.backoff.failure;
    resource->compared = true;

    if (resource_kind(resource->type)->has_launch_flag) {
        if (plan.free_slots < group->comparison.free_slots)
            group->comparison.free_slots = plan.free_slots;
        resource->work.sendable &= !launch_trial_delays(group, resource, &plan);
    }
}

static bool last_plan_holds(const struct round *round, const struct resource *resource)
{
    return resource->compared && resource->work.quiet && !resource_kind(resource->type)->has_launch_flag &&
           !(resource->work.drifted && round->keeps_drift) && !(resource->losses.count > 0 && round->losses_stale);
}

static bool may_write(const struct round *round, enum resource_type type)
{
    const struct group *group = round->group;
    const struct part *asgs = group->parts[RESOURCE_ASG];

    /* An Auto Scaling group can pause all the rest, so none is written while that cannot be read. */
    return !group->env->options->mode.dry_run && !group->comparison.paused &&
           !backoff_waits(&group->parts[type]->read_backoff, round->timing.now) &&
           !(asgs && backoff_waits(&asgs->read_backoff, round->timing.now));
}

static void look_at(struct round *round, struct part *part, struct resource *resource, bool is_stale)
{
    const struct group *group = round->group;
    bool is_tagged = group_tags_type(group, resource->type);
    part_discount(part, resource);
    if (!is_tagged || !planning_is_possible(group, resource)) {
        round->compared_all &= !is_tagged;
        part_drop_work(part, resource);
        resource->compared = false;
        resource->losses.count = 0;
        resource->work = (struct resource_work){.judged = resource->work.judged, .quiet = true};
    } else if (is_stale || !last_plan_holds(round, resource)) {
        compare_resource(round, resource);
    }
    part_count(part, resource);
    round->quiet &= resource->work.quiet;

    resource->is_unsettled = false;
    if (!resource->work.quiet || resource->work.queued_at > 0 || resource_kind(resource->type)->has_launch_flag)
        part_unsettle(part, resource);
}

static void compare_part(struct round *round, enum resource_type type)
{
    struct group *group = round->group;
    struct part *part = group->parts[type];
    bool writable = may_write(round, type), all_stale = round->all_stale || writable != part->writable;
    part->writable = writable;
    if (type == RESOURCE_ASG)
        launch_trial_update(group);

    struct resources unsettled = TAKE(part->unsettled);
    bool looks_at_all = TAKE(part->all_unsettled) || all_stale || round->keeps_drift ||
                        (round->losses_stale && part->totals.losses > 0);
    const struct resources *chosen = looks_at_all ? &part->members : &unsettled;
    round->new_work_since = fmax(round->learnt_at, part_newest_work(part));
    VEC_EACH (member, chosen)
        look_at(round, part, *member, all_stale);
    part_queue_work(part, chosen);
    VEC_FREE(&unsettled);

    const struct part_totals *totals = &part->totals;
    group->comparison.pending += totals->pending;
    group->comparison.skipped[SKIP_HELD] += totals->held;
    round->losses += totals->losses;
    round->differs |= totals->differing > 0;
    round->drifted |= totals->drifted > 0;
    round->uses_gifts |= totals->using_gifts > 0;

    /* A single pass keeps the failure, to report it. */
    bool is_needed = type == RESOURCE_ASG ? round->differs : totals->differing > 0;
    if (!is_needed && !round->timing.once)
        backoff_clear(&part->read_backoff);
}

static void note_retry(struct comparison *comparison, const struct backoff *backoff, double now)
{
    if (backoff_waits(backoff, now))
        comparison->retry_at = fmin(comparison->retry_at, backoff->retry_at);
}

/* Whatever waits to be tried again, or is pressing, is among the unsettled. */
static void count_work(struct group *group, enum resource_type type, double now)
{
    struct comparison *comparison = &group->comparison;
    struct part *part = group->parts[type];
    bool is_urgent = group->progress.priority == AWS_URGENT;
    comparison->newest_work = fmax(comparison->newest_work, part_newest_work(part));
    part->pressing = is_urgent && (type == RESOURCE_ASG || (type == RESOURCE_INSTANCE && group->launch_trial.delays));
    note_retry(comparison, &part->read_backoff, now);
    VEC_EACH (member, &part->unsettled) {
        const struct resource_work *work = &(*member)->work;
        note_retry(comparison, &(*member)->retry.backoff, now);
        part->pressing |= work->sendable && ((*member)->tamperings.len > 0 || (is_urgent && work->queued_at > 0));
    }
}

static bool was_not_seen(void *context, const struct finding *finding)
{
    const struct round *round = context;
    const struct group *group = round->group;
    const char *key = finding->fields[FIELD_KEY];
    if (finding->type == FINDING_FAILURE)
        return false;
    return !round->compared_all || (round->losses > 0 && is_carried_over(round, finding)) ||
           (sources_are_partial(&group->sources) && (!key || sources_could_give(&group->sources, &group->policy, key)));
}

static bool has_reported_drift(const struct conditions *conditions)
{
    VEC_EACH (condition, conditions)
        if (condition->finding->type == FINDING_PENDING)
            return true;
    return false;
}

static enum group_state state_of(const struct round *round)
{
    const struct group *group = round->group;
    if (round->failed || sources_have_failed(&group->sources))
        return GROUP_FAILED;
    if (group_is_deleting(group))
        return GROUP_DELETING;
    if (kind_has_asg(group->kind) && !group_has_resources(group))
        return GROUP_PENDING;
    if (group->comparison.paused)
        return GROUP_PAUSED;
    return round->drifted ? GROUP_DRIFTED : GROUP_SYNCED;
}

static struct round begin_round(struct group *group, double learnt_at)
{
    struct comparison *comparison = &group->comparison;
    bool paused = group_is_paused(group), gifts_changed = node_templates_changed(group);
    unsigned builds = group->sources.built ? group->sources.builds : 0;
    struct round round = {
        .group = group,
        .timing = env_timing(group->env),
        .learnt_at = learnt_at,
        .all_stale = gifts_changed || paused != comparison->paused || comparison->builds != builds,
        .losses_stale = losses_begin_round(group, learnt_at),
        .keeps_drift = has_reported_drift(&comparison->conditions),
        .compared_all = group->sources.built && !group_is_deleting(group),
        .quiet = true,
    };
    *comparison = (struct comparison){.paused = paused,
                                      .builds = builds,
                                      .free_slots = TAG_LIMIT,
                                      .retry_at = INFINITY,
                                      .conditions = comparison->conditions};
    return round;
}

void compare_group(struct group *group, double learnt_at)
{
    struct comparison *comparison = &group->comparison;
    struct round round = begin_round(group, learnt_at);
    planning_forget_unused(group);

    /* The Auto Scaling groups come last, since instances try their values first. */
    for (unsigned type = RESOURCE_TYPE_COUNT; type-- > 0;)
        if (group->parts[type])
            compare_part(&round, type);
    losses_end_round(group, round.losses, round.differs);
    if (!round.uses_gifts)
        group_forget_node_templates(group);
    if (group->launch_trial.patient_until > round.timing.now + TIMER_SLACK && group->launch_trial.delays)
        comparison->retry_at = group->launch_trial.patient_until;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group->parts[type])
            count_work(group, type, round.timing.now);

    findings_of_group(&(struct finding_sink){note_finding, &round}, group);
    conditions_keep_unseen(&comparison->conditions, was_not_seen, &round);
    conditions_close_round(&comparison->conditions, round.timing.now, group->env->options);
    comparison->state = state_of(&round);
    comparison->up_to_date = round.quiet && !round.differs && comparison->conditions.len == 0;
}
