#include "ekstagd/reconcile/findings.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/node_templates.h"
#include "ekstagd/reconcile/planning.h"
#include "ekstagd/reconcile/reads.h"

#include <string.h>

static void emit(const struct finding_sink *sink, struct finding finding)
{
    sink->visit(sink->context, &finding);
}

static void emit_error(const struct finding_sink *sink, struct finding place, const char *subject,
                       const struct error *error)
{
    finding_visit_error(sink->visit, sink->context, place, subject, error);
}

static bool gives_back(const struct group *group, const struct resource *resource, const struct refusal *refusal)
{
    if (resource->type == RESOURCE_ASG || !refusal->value)
        return false;
    const struct template_gift gift = node_templates_gift(group, resource);
    return gift.tags && str_eq(tagset_value(gift.tags, refusal->key), refusal->value);
}

/* A refusal is told from the record and not the plan, so that it lasts through its retries. */
static void emit_refusal(const struct finding_sink *sink, struct finding place, const struct group *group,
                         const struct resource *resource, const struct refusal *refusal)
{
    place.fields[FIELD_KEY] = refusal->key;
    struct finding finding =
        finding_of_error(place, refusal->value ? "set" : "remove", backoff_error(&refusal->backoff));
    const struct desired_tag *tag = desired_find(planning_desired(group, resource), refusal->key);
    AUTO_FREE char *advice =
        finding.error_kind == ERROR_DENIED && !tag && gives_back(group, resource, refusal)
            ? xasprintf("the node is to get its launch template's value back, and the file's policy no longer has this "
                        "key; until the nodes have followed, also attach what \"ekstagd iam-policy --purge\" prints "
                        "(%s)",
                        finding.detail)
            : NULL;
    finding.detail = advice ? advice : finding.detail;
    emit(sink, finding);

    finding.type = FINDING_SKIPPED;
    finding.skipped = SKIP_REFUSED;
    finding.fields[FIELD_REASON] = skip_reason_name(SKIP_REFUSED);
    finding.fields[FIELD_OLD] = tagset_value(&resource->tags, refusal->key);
    finding.fields[FIELD_NEW] = refusal->value;
    finding.fields[FIELD_SOURCE] = tag ? source_name(tag->source) : NULL;
    emit(sink, finding);
}

static void emit_skip(const struct finding_sink *sink, struct finding place, const struct desired_tag *tag)
{
    emit(sink, finding_of_change(place, FINDING_SKIPPED,
                                 &(struct change){.skipped = tag->skipped, .key = tag->key, .new = tag}));
}

static void emit_planned_skip(const struct finding_sink *sink, struct finding place, const struct change *change)
{
    AUTO_FREE char *advice =
        change->rival
            ? xasprintf("the owner \"%s\" has this key; to take it over, stop that deployment, run \"ekstagd "
                        "purge --keep-tags --owner %s --cluster %s\", and set on_conflict to adopt or overwrite",
                        change->rival, change->rival, place.fields[FIELD_CLUSTER])
            : NULL;
    place.detail = advice ? advice : change->why;
    emit(sink, finding_of_change(place, FINDING_SKIPPED, change));
}

static void emit_launch_skips(const struct finding_sink *sink, struct finding place, const struct group *group,
                              const struct plan *plan)
{
    VEC_EACH (refused, &group->launch_trial.refused) {
        const struct desired_tag *tag = desired_find(&group->sources.desired, refused->key);
        if (tag && tag->launch && str_eq(tag->value, refused->value))
            emit_planned_skip(
                sink, place,
                &(struct change){.skipped = SKIP_UNSAFE,
                                 .key = tag->key,
                                 .new = tag,
                                 .why = "it gets no launch flag, since EC2 has refused this value on an instance"});
    }
    if (plan->marker_stays_behind)
        emit_planned_skip(
            sink, place,
            &(struct change){.skipped = SKIP_NO_ROOM,
                             .key = plan->marker_key,
                             .why = "a new instance has no room for it, so what it inherits will not follow"});
}

static void emit_pending(const struct finding_sink *sink, struct finding place, const struct resource *resource,
                         struct change change)
{
    change.skipped = SKIP_NONE;
    struct finding finding = finding_of_change(place, FINDING_PENDING, &change);
    const struct tampering *tampering = tamper_find(&resource->tamperings, change.key);
    finding.tampered = tampering && tampering->unrepaired && !tampering->contested;
    emit(sink, finding);
}

static void emit_tamperings(const struct finding_sink *sink, struct finding place, const struct resource *resource,
                            const struct plan *plan)
{
    VEC_EACH (tampering, &resource->tamperings) {
        struct finding finding = place;
        finding.fields[FIELD_KEY] = tampering->key;
        if (tampering->contested) {
            finding.type = FINDING_CONTESTED;
            finding.detail = "changed back three times in ten minutes, so it will be repaired less and less often; "
                             "another controller may be managing these tags";
            emit(sink, finding);
        } else if (tampering->unrepaired && strcmp(tampering->key, plan->marker_key) == 0) {
            finding.type = FINDING_PENDING;
            finding.tampered = finding.is_marker = true;
            finding.fields[FIELD_NEW] = plan->marker;
            emit(sink, finding);
        }
    }
}

void findings_of_resource(const struct finding_sink *sink, const struct group *group, const struct resource *resource,
                          const struct plan *plan)
{
    static const struct error newer_format = {
        .code = "NewerMarkerFormat",
        .message = "its ownership marker was written by a later release of ekstagd, so it is left alone; upgrade"};
    struct finding place = group_place(group, resource);
    place.namespace = resource->role.namespace;
    if (!place.namespace && group->kind == KIND_CLUSTER)
        place.made_for =
            resource_kind(resource->type)->is_copy ? resource->seen.parent_id : tags_ingress_group(&resource->tags);
    place.is_orphan = resource->type == RESOURCE_SNAPSHOT && resource->role.namespace_state == NAMESPACE_LOST &&
                      !store_listed_disk(&group->sources.inventory->store, resource);
    if (plan->read_only)
        emit_error(sink, place, "manage the tags", &newer_format);
    if (resource->retry.backoff.reported)
        emit_error(sink, place, "write the tags", backoff_error(&resource->retry.backoff));
    VEC_EACH (refusal, &resource->refusals)
        emit_refusal(sink, place, group, resource, refusal);
    emit_tamperings(sink, place, resource, plan);
    VEC_EACH (tag, &planning_desired(group, resource)->skipped)
        if (tag->is_particular)
            emit_skip(sink, place, tag);

    if (resource->type == RESOURCE_ASG)
        emit_launch_skips(sink, place, group, plan);

    place.paused = plan->changes.len + plan->skipped.len > 0 && group_is_paused(group);
    VEC_EACH (change, &plan->changes)
        emit_pending(sink, place, resource, *change);
    VEC_EACH (change, &plan->skipped) {
        /* What waits for a source has that source's failure to its name. */
        if (change->skipped == SKIP_CONTESTED || change->skipped == SKIP_UNCOUNTED)
            emit_pending(sink, place, resource, *change);
        else if (change->why || (change->skipped != SKIP_REFUSED && change->skipped != SKIP_WAITING))
            emit_planned_skip(sink, place, change);
    }
}

static void emit_failed_reads(const struct finding_sink *sink, const struct group *group)
{
    struct finding place = group_place(group, NULL);
    emit_error(sink, place, "read the sources", sources_error(&group->sources));
    emit_error(sink, place, "read what a launch template gave its nodes", node_templates_error(group));
    CLEANUP(reads_done) struct reads reads = reads_of_group(group);
    reads_findings(&reads, place, sink->visit, sink->context);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group->parts[type])
            emit_error(sink, place, "read the tags in place", backoff_error(&group->parts[type]->read_backoff));
}

void findings_of_group(const struct finding_sink *sink, const struct group *group)
{
    const struct sources *sources = &group->sources;
    emit_failed_reads(sink, group);
    if (!sources->built || group_is_deleting(group) || !group_has_resources(group))
        return;

    if (sources->hints.unreadable) {
        struct finding place = group_place(group, NULL);
        place.type = FINDING_UNREADABLE_HINTS;
        place.subject = "the launch template's user data";
        place.detail = sources->hints.unreadable;
        emit(sink, place);
    }
    const struct resources *asgs = group_members(group, RESOURCE_ASG);
    struct finding place = group_place(group, asgs->len ? asgs->items[0] : NULL);
    VEC_EACH (tag, &sources->desired.skipped)
        emit_skip(sink, place, tag);
}

void findings_of_all(const struct finding_sink *sink, const struct group *group)
{
    findings_of_group(sink, group);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        VEC_EACH (member, group_members(group, type)) {
            const struct resource *resource = *member;
            bool is_known_quiet =
                resource->compared && resource->work.quiet && !resource->work.differs && resource->losses.count == 0;
            if (is_known_quiet || !group_tags_type(group, type) || !planning_is_possible(group, resource))
                continue;
            CLEANUP(plan_done) struct plan plan = {0};
            planning_make(group, resource, &plan);
            findings_of_resource(sink, group, resource, &plan);
        }
    }
}
