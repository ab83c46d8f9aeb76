#include "ekstagd/reconcile/review.h"

#include "ekstagd/reconcile/recovery.h"
#include "ekstagd/reconcile/sources.h"
#include "ekstagd/reconcile/tamper.h"
#include "ekstagd/reconcile/target.h"

#include <string.h>

static bool is_comparable(const struct resource *resource)
{
    const struct group *group = resource->group;
    return group->desired_built && !group->nodegroup.deleting && !resource->deleting &&
           !(group->running_unread & RUNNING_BIT(resource->type));
}

bool review_is_eligible(const struct resource *resource)
{
    double now = target_now(resource->group->target);
    if (!is_comparable(resource) || setback_waits(&resource->setback, now))
        return false;
    if (resource->type == RESOURCE_ASG && heritage_awaits_claim(resource->group))
        return false;
    if (resource->tamperings.len == 0)
        return true;

    /* No tag goes without its marker, so while that must wait, all do. */
    char key[MARKER_KEY_SIZE];
    marker_key(resource->group->target->fleet->config->owner, key);
    return !tamper_delays_repair(tamper_find(resource, key), now);
}

static bool note_work(struct resource *resource, const struct plan *plan, bool writable)
{
    return resource->has_work = writable && review_is_eligible(resource) && !plan_is_empty(plan);
}

struct audience {
    finding_fn *visit;
    void *context;
};

static void tell(const struct audience *audience, struct finding finding)
{
    audience->visit(audience->context, &finding);
}

/* A refusal is told from the record and not the plan, so that it lasts through its retries. */
static void tell_refusal(const struct audience *audience, struct finding place, const struct resource *resource,
                         const struct refusal *refusal)
{
    place.fields[FIELD_KEY] = refusal->key;
    struct finding finding = finding_of_error(place, refusal->value ? "set" : "remove", refusal->setback.error);
    tell(audience, finding);

    const struct desired_tag *desired = desired_find(&resource->group->desired, refusal->key);
    finding.type = FINDING_SKIPPED;
    finding.skipped = SKIP_REFUSED;
    finding.fields[FIELD_REASON] = skip_reason_name(SKIP_REFUSED);
    finding.fields[FIELD_OLD] = tagset_value(&resource->tags, refusal->key);
    finding.fields[FIELD_NEW] = refusal->value;
    finding.fields[FIELD_SOURCE] = desired ? source_name(desired->source) : NULL;
    tell(audience, finding);
}

static void tell_pending(const struct audience *audience, struct finding place, const struct resource *resource,
                         struct change change)
{
    change.skipped = SKIP_NONE;
    struct finding finding = finding_of_change(place, FINDING_PENDING, &change);
    const struct tampering *tampering = tamper_find(resource, change.key);
    finding.tampered = tampering && tampering->unrepaired && !tampering->contested;
    finding.paused = group_is_paused(resource->group);
    tell(audience, finding);
}

static void tell_tamperings(const struct audience *audience, struct finding place, const struct resource *resource,
                            const struct plan *plan)
{
    VEC_EACH (tampering, &resource->tamperings) {
        struct finding finding = place;
        finding.fields[FIELD_KEY] = tampering->key;
        if (tampering->contested) {
            finding.type = FINDING_CONTESTED;
            finding.detail = "changed back three times in ten minutes, so it will be repaired less and less often; "
                             "another controller may be managing these tags";
            tell(audience, finding);
        } else if (tampering->unrepaired && strcmp(tampering->key, plan->marker_key) == 0) {
            finding.type = FINDING_PENDING;
            finding.tampered = finding.is_marker = true;
            finding.fields[FIELD_NEW] = plan->marker;
            tell(audience, finding);
        }
    }
}

static void tell_resource(const struct audience *audience, const struct resource *resource, const struct plan *plan)
{
    static const struct error newer_format = {
        .code = "NewerMarkerFormat",
        .message = "its ownership marker was written by a later release of ekstagd, so it is left alone; upgrade"};
    struct finding place = group_place(resource->group, resource);
    if (plan->read_only)
        tell(audience, finding_of_error(place, "manage the tags", &newer_format));
    if (resource->setback.lasting)
        tell(audience, finding_of_error(place, "write the tags", resource->setback.error));
    VEC_EACH (refusal, &resource->refusals)
        tell_refusal(audience, place, resource, refusal);
    tell_tamperings(audience, place, resource, plan);

    VEC_EACH (change, &plan->changes)
        tell_pending(audience, place, resource, *change);
    VEC_EACH (change, &plan->skipped) {
        if (change->skipped == SKIP_CONTESTED)
            tell_pending(audience, place, resource, *change);
        else if (change->skipped != SKIP_REFUSED)
            tell(audience, finding_of_change(place, FINDING_SKIPPED, change));
    }
}

static void tell_group(const struct audience *audience, const struct group *group)
{
    struct finding place = group_place(group, NULL);
    const struct error *error = sources_error(group);
    if (error)
        tell(audience, finding_of_error(place, "read the sources", error));
    if (group->read_setback.error)
        tell(audience, finding_of_error(place, "read the tags in place", group->read_setback.error));
    if (group->running_error)
        tell(audience, finding_of_error(place, "list the running resources", group->running_error));
    if (!group->desired_built || group->nodegroup.deleting || !group_resource(group, 0))
        return;
    if (group->hints.unreadable) {
        place.type = FINDING_UNREADABLE_HINTS;
        place.subject = "the launch template's user data";
        place.detail = group->hints.unreadable;
        tell(audience, place);
    }

    place = group_place(group, group->asgs.len ? group->asgs.items[0] : NULL);
    VEC_EACH (tag, &group->desired.skipped)
        tell(audience, finding_of_change(place, FINDING_SKIPPED,
                                         &(struct change){.skipped = tag->skipped, .key = tag->key, .new = tag}));
}

/* Its last review found nothing to tell of any resource, and nothing has changed since. */
static bool is_at_rest(const struct group *group)
{
    return group->settled && !group->awake;
}

void review_findings(const struct group *group, finding_fn *visit, void *context)
{
    const struct audience audience = {visit, context};
    tell_group(&audience, group);
    const struct resource *resource;
    for (size_t i = 0; !is_at_rest(group) && (resource = group_resource(group, i)); i++) {
        if (!is_comparable(resource))
            continue;
        CLEANUP(plan_done) struct plan plan = {0};
        resource_plan(resource, &plan);
        tell_resource(&audience, resource, &plan);
    }
}

size_t review_markers_to_write(const struct group *group)
{
    size_t count = 0;
    const struct resource *resource;
    for (size_t i = 0; !is_at_rest(group) && !group_is_paused(group) && (resource = group_resource(group, i)); i++) {
        CLEANUP(plan_done) struct plan plan = {0};
        if (is_comparable(resource))
            resource_plan(resource, &plan);
        count += plan.marker_differs;
    }
    return count;
}

struct tally {
    struct group *group;
    bool failed, drifted;
};

static void note_pending(struct group *group, struct finding finding)
{
    const struct fleet_options *options = &group->target->fleet->options;
    bool unsynced = finding.paused || (options->mode.dry_run && !options->once);
    if (!unsynced && !finding.tampered) {
        /* A change that is about to be made is no drift, but drift that was reported lasts until it is made. */
        conditions_keep(&group->conditions, &finding);
        return;
    }
    finding.tampered = !unsynced;
    finding.fields[FIELD_REASON] = unsynced ? "unsynced" : "tampered";
    conditions_note(&group->conditions, &finding);
}

static void note_finding(void *context, const struct finding *finding)
{
    struct tally *tally = context;
    tally->failed |= finding->type == FINDING_FAILURE;
    tally->drifted |= finding->type == FINDING_PENDING;
    if (finding->type == FINDING_SKIPPED)
        tally->group->skipped[finding->skipped]++;

    if (finding->type == FINDING_PENDING)
        note_pending(tally->group, *finding);
    else if (finding->skipped != SKIP_PROTECTED || log_wants(LEVEL_DEBUG))
        conditions_note(&tally->group->conditions, finding);
}

static enum group_state state_of(const struct group *group, const struct tally *tally)
{
    if (tally->failed || group->sources_failed)
        return GROUP_FAILED;
    if (group->nodegroup.deleting)
        return GROUP_DELETING;
    if (!group_resource(group, 0))
        return GROUP_PENDING;
    if (group_is_paused(group))
        return GROUP_PAUSED;
    return tally->drifted ? GROUP_DRIFTED : GROUP_SYNCED;
}

/* True if the resource needs no other review until something changes. */
static bool review_resource(const struct audience *audience, struct resource *resource)
{
    struct group *group = resource->group;
    const struct fleet *fleet = group->target->fleet;
    CLEANUP(plan_done) struct plan plan = {0};
    resource_plan(resource, &plan);

    /* Stale sources cannot tell tampering from a change that another copy has rightly made. */
    bool writable = group_is_writable(group);
    if (fleet->options.mode.dry_run || group_is_paused(group)) {
        tamper_forget_all(resource);
        resource->reviewed = true;
    } else if (group_is_confirmed(group) || !note_work(resource, &plan, writable)) {
        if (tamper_judge(resource, fleet, &plan)) {
            plan_done(&plan);
            resource_plan(resource, &plan);
        }
        resource->reviewed = true;
    }

    recovery_prune(resource, &plan);
    note_work(resource, &plan, writable);
    if (resource->type == RESOURCE_ASG && plan.free_slots < group->free_slots)
        group->free_slots = plan.free_slots;
    tell_resource(audience, resource, &plan);
    return plan_is_empty(&plan) && resource->tamperings.len == 0;
}

bool review_group(struct group *group)
{
    struct tally tally = {.group = group};
    const struct audience audience = {note_finding, &tally};
    memset(group->skipped, 0, sizeof group->skipped);
    group->free_slots = TAG_LIMIT;
    heritage_update(group);

    bool has_work = false, settled = true, compared_all = group->desired_built;
    struct resource *resource;
    for (size_t i = 0; (resource = group_resource(group, i)); i++) {
        resource->has_work = false;
        if (is_comparable(resource))
            settled &= review_resource(&audience, resource);
        else
            compared_all = false;
        has_work |= resource->has_work;
    }
    if (settled && !group->running_due && !group->target->fleet->options.once)
        setback_clear(&group->read_setback);

    tell_group(&audience, group);
    if (!compared_all)
        conditions_keep_all_but_failures(&group->conditions);
    conditions_close_round(&group->conditions, group->target->fleet);
    group->state = state_of(group, &tally);
    group->settled = settled && group->conditions.len == 0;
    return has_work;
}
