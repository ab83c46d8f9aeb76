#include "ekstagd/cli/output/plan_output.h"

#include "ekstagd/base/text.h"

void plan_output_add(void *context, const struct finding *finding)
{
    struct plan_output *report = context;
    struct finding entry = *finding;
    if (entry.type == FINDING_PENDING && entry.paused) {
        entry.type = FINDING_SKIPPED;
        entry.skipped = SKIP_PAUSED;
        entry.fields[FIELD_REASON] = skip_reason_name(SKIP_PAUSED);
    }

    if (entry.type == FINDING_WRITTEN) {
        report->began_at = report->began_at > 0 ? report->began_at : entry.time;
        report->applied_at = entry.time;
    }

    /* A change that apply left pending has a failure to its name. */
    bool is_change = entry.type == (report->applied ? FINDING_WRITTEN : FINDING_PENDING);
    struct findings *list = entry.certainty == CHANGE_UNCONFIRMED ? &report->unconfirmed
                            : is_change ? (entry.action == ACTION_RELEASE ? &report->released : &report->changes)
                            : entry.type == FINDING_SKIPPED ? &report->skipped
                            : entry.type == FINDING_FAILURE ? &report->errors
                                                            : NULL;
    if (list && !entry.is_marker)
        *VEC_PUSH(list) = finding_copy(&entry);
}

void plan_output_warn(struct plan_output *report, struct finding place, const char *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    place.type = FINDING_WARNING;
    place.fields[FIELD_REASON] = reason;
    place.detail = message;
    *VEC_PUSH(&report->warnings) = finding_copy(&place);
}

static int order_fields(const struct finding *left, const struct finding *right, const enum log_field *fields)
{
    int order = 0;
    for (; order == 0 && *fields != FIELD_COUNT; fields++)
        order = str_order(left->fields[*fields], right->fields[*fields]);
    return order;
}

static int order_headings(const struct finding *left, const struct finding *right)
{
    static const enum log_field place[] = {FIELD_ACCOUNT, FIELD_REGION, FIELD_CLUSTER,
                                           FIELD_GROUP,   FIELD_KIND,   FIELD_COUNT};
    bool left_is_asg = left->resource_type == RESOURCE_ASG, right_is_asg = right->resource_type == RESOURCE_ASG;
    int order = order_fields(left, right, place);
    if (order == 0)
        order = right_is_asg - left_is_asg;
    return order || !left_is_asg ? order : str_order(left->fields[FIELD_RESOURCE], right->fields[FIELD_RESOURCE]);
}

bool plan_output_same_heading(const struct finding *left, const struct finding *right)
{
    return order_headings(left, right) == 0;
}

int plan_output_order_changes(const struct finding *left, const struct finding *right)
{
    static const enum log_field change[] = {FIELD_KEY, FIELD_REASON, FIELD_OLD, FIELD_NEW, FIELD_COUNT};
    int order = order_headings(left, right);
    if (order == 0)
        order = (int)left->resource_type - (int)right->resource_type;
    if (order == 0)
        order = order_fields(left, right, change);
    return order ? order : str_order(left->fallback, right->fallback);
}

static int compare_findings(const void *left_item, const void *right_item)
{
    const struct finding *left = *(struct finding *const *)left_item, *right = *(struct finding *const *)right_item;
    int order = plan_output_order_changes(left, right);
    return order ? order : str_order(left->fields[FIELD_RESOURCE], right->fields[FIELD_RESOURCE]);
}

/* Where no tag is to change, only a marker can be what differs. */
static size_t count_markers(const struct status *status)
{
    size_t markers = 0;
    VEC_EACH (target, &status->targets)
        VEC_EACH (cluster, &target->clusters)
            markers += cluster->differing;
    return markers;
}

static void note_awaited(void *context, const struct group_view *group)
{
    struct plan_output *report = context;
    report->awaited += group->awaits_asg;
    if (group->awaits_asg)
        plan_output_warn(report, group->place, "no_auto_scaling_group",
                         "%s/%s has no Auto Scaling group yet, so it has no tags", group->cluster, group->name);
}

static void add_warnings(struct plan_output *report, const struct reconciler *reconciler, const struct status *status)
{
    size_t awaiting = 0;
    VEC_EACH (target, &status->targets) {
        const struct finding place = {
            .fields = {
                [FIELD_ACCOUNT] = target->account, [FIELD_REGION] = target->region, [FIELD_TOKEN] = target->token}};
        report->held += target->held;
        if (target->held)
            plan_output_warn(report, place, "held", "in %s, %s", target->region, target->advice);
        VEC_EACH (cluster, &target->clusters)
            awaiting += cluster->groups_awaiting_asg;
    }
    if (awaiting > 0)
        reconciler_each_group(reconciler, note_awaited, report);
}

void plan_output_complete(struct plan_output *report, const struct reconciler *reconciler)
{
    CLEANUP(status_done) struct status status;
    reconciler_status(reconciler, &status);
    reconciler_each_finding(reconciler, plan_output_add, report);
    if (report->applied)
        report->markers = status.counts.markers;
    else if (report->changes.len == 0)
        report->markers = count_markers(&status);
    report->many_targets = status.targets.len > 1;
    add_warnings(report, reconciler, &status);
    VEC_SORT(&report->changes, compare_findings);
    VEC_SORT(&report->released, compare_findings);
    VEC_SORT(&report->unconfirmed, compare_findings);
    VEC_SORT(&report->skipped, compare_findings);
    VEC_SORT(&report->errors, compare_findings);
}

static void findings_done(struct findings *findings)
{
    VEC_EACH (finding, findings)
        free(*finding);
    VEC_FREE(findings);
}

void plan_output_done(struct plan_output *report)
{
    findings_done(&report->changes);
    findings_done(&report->skipped);
    findings_done(&report->errors);
    findings_done(&report->released);
    findings_done(&report->unconfirmed);
    findings_done(&report->warnings);
}
