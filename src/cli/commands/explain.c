#include "ekstagd/base/text.h"
#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/commands/whose.h"
#include "ekstagd/cli/output/explanation.h"
#include "ekstagd/cli/output/plan_output.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/cli/single_pass.h"
#include "ekstagd/config/names.h"

#define NAMES_SHOWN 50

struct inquiry {
    const struct options *options;
    struct plan_output report; /* for its errors */
    struct buf groups;         /* as printed; several targets may each have one of that name */
    struct whose whose;        /* if a resource was asked for */
    bool cluster_exists;
    struct strvec others; /* what there is instead */
};

static void print_group(void *context, const struct group_view *group)
{
    struct inquiry *inquiry = context;
    struct buf *out = &inquiry->groups;
    CLEANUP(explanation_done) struct explanation explanation;
    explanation_make(group, &explanation);
    if (inquiry->options->json_output) {
        buf_puts(out, out->len ? ",\n    " : "\n    ");
        explanation_print_json(&explanation, out);
    } else {
        buf_puts(out, out->len ? "\n" : "");
        explanation_print_text(&explanation, inquiry->report.many_targets, out);
    }
}

static void print_resource(void *context, const struct group_view *group)
{
    const struct finding *place = ((struct inquiry *)context)->whose.place;
    struct group_view narrowed = *group;
    narrowed.resources.len = 1;
    VEC_EACH (resource, &group->resources) {
        narrowed.resources.items = resource;
        if (str_eq(resource->id, place->fields[FIELD_RESOURCE]) &&
            str_eq(group->place.fields[FIELD_REGION], place->fields[FIELD_REGION]) &&
            (!place->fields[FIELD_ACCOUNT] || str_eq(group->place.fields[FIELD_ACCOUNT], place->fields[FIELD_ACCOUNT])))
            print_group(context, &narrowed);
    }
}

static enum exit_status take_resource(void *context, const struct reconciler *reconciler)
{
    plan_output_complete(&((struct inquiry *)context)->report, reconciler);
    reconciler_each_group(reconciler, print_resource, context);
    return STATUS_OK;
}

static void note_other(struct inquiry *inquiry, const char *name)
{
    if (!strvec_contains(&inquiry->others, name))
        strvec_add(&inquiry->others, name);
}

static void note_clusters(const struct reconciler *reconciler, struct inquiry *inquiry)
{
    CLEANUP(status_done) struct status status;
    reconciler_status(reconciler, &status);
    VEC_EACH (target, &status.targets)
        VEC_EACH (cluster, &target->clusters)
            if (!cluster->missing)
                note_other(inquiry, cluster->name);
}

static void note_group(void *context, const struct group_view *group)
{
    note_other(context, group->name);
}

static enum exit_status take_group(void *context, const struct reconciler *reconciler)
{
    struct inquiry *inquiry = context;
    plan_output_complete(&inquiry->report, reconciler);
    reconciler_each_group(reconciler, print_group, inquiry);
    note_clusters(reconciler, inquiry);
    inquiry->cluster_exists = inquiry->others.len > 0;
    strvec_done(&inquiry->others);
    return STATUS_OK;
}

static enum exit_status take_others(void *context, const struct reconciler *reconciler)
{
    struct inquiry *inquiry = context;
    if (inquiry->cluster_exists)
        reconciler_each_group(reconciler, note_group, inquiry);
    else
        note_clusters(reconciler, inquiry);
    return STATUS_OK;
}

static void list_others(struct strvec *others, const char *wanted, struct buf *message)
{
    unsigned count = others->len;
    if (count == 0)
        buf_puts(message, "none");
    for (size_t i = 0; i < count && i < NAMES_SHOWN; i++)
        buf_printf(message, "%s%s", i ? ", " : "", others->items[i]);
    if (count <= NAMES_SHOWN)
        return;

    bool close;
    *VEC_PUSH(others) = NULL;
    buf_printf(message, " and %u more; the nearest is %s", count - NAMES_SHOWN,
               names_nearest((const char *const *)others->items, wanted, &close));
    others->len = count;
}

/* The first pass saw nothing but the name that was asked for, so a wider one finds what there is. */
static void report_absence(struct inquiry *inquiry, const struct config *config)
{
    const char *cluster = inquiry->options->explain_cluster, *group = inquiry->options->explain_group;
    const struct reconciler_mode mode = {.dry_run = true,
                                         .purge = true, /* so that it reads no source */
                                         .only_cluster = inquiry->cluster_exists ? cluster : NULL,
                                         .only_group = inquiry->cluster_exists ? NULL : group};
    single_pass_run(&(struct single_pass){.mode = mode, .context = inquiry, .conclude = take_others}, inquiry->options,
                    config);

    CLEANUP(buf_done) struct buf detail = {0};
    buf_puts(&detail, inquiry->cluster_exists ? "the cluster's groups are: " : "the clusters in scope are: ");
    list_others(&inquiry->others, inquiry->cluster_exists ? group : cluster, &detail);
    const struct finding failure = {
        .type = FINDING_FAILURE,
        .subject = inquiry->cluster_exists ? "find the group" : "find the cluster",
        .detail = detail.data,
        .fields = {[FIELD_CLUSTER] = cluster, [FIELD_GROUP] = group, [FIELD_CODE] = "NotFound"}};
    finding_log(&failure, LEVEL_ERROR, "sync.failed", "cannot ", 1);
    plan_output_add(&inquiry->report, &failure);
}

static enum exit_status print_result(const struct inquiry *inquiry)
{
    enum exit_status status = inquiry->report.errors.len > 0 ? STATUS_FAILED : STATUS_OK;
    const struct whose *whose = inquiry->whose.place ? &inquiry->whose : NULL;
    CLEANUP(buf_done) struct buf text = {0};
    if (!inquiry->options->json_output) {
        if (whose)
            whose_print_text(whose, inquiry->groups.len > 0, &text);
        buf_printf(&text, "%s%s", whose && inquiry->groups.len > 0 ? "\n" : "", buf_str(&inquiry->groups));
        return output_print(&text, status);
    }

    buf_puts(&text, "{\n  \"version\": 1,\n  ");
    if (whose) {
        buf_puts(&text, "\"resource\": ");
        whose_print_json(whose, inquiry->groups.len > 0, &text);
        buf_puts(&text, ",\n  ");
    }
    buf_printf(&text, "\"groups\": [%s%s],\n  \"errors\": ", buf_str(&inquiry->groups),
               inquiry->groups.len ? "\n  " : "");
    plan_output_print_json_list(&inquiry->report.errors, &text);
    buf_puts(&text, "\n}\n");
    return output_print(&text, status);
}

static enum exit_status explain_group(struct inquiry *inquiry, const struct config *config)
{
    const struct options *options = inquiry->options;
    const struct single_pass pass = {
        .mode = {.dry_run = true, .only_cluster = options->explain_cluster, .only_group = options->explain_group},
        .context = inquiry,
        .conclude = take_group};
    enum exit_status status = single_pass_run(&pass, options, config);
    if (status == STATUS_OK && inquiry->groups.len == 0 && inquiry->report.errors.len == 0)
        report_absence(inquiry, config);
    return status;
}

static enum exit_status explain_resource(struct inquiry *inquiry, const struct invocation *invocation)
{
    enum exit_status status = whose_find(invocation, &inquiry->whose, &inquiry->report);
    const struct finding *place = inquiry->whose.place;
    if (status != STATUS_OK || !place || !place->fields[FIELD_GROUP])
        return status;

    /* A snapshot may take values from a disk in any group. */
    const char *group = place->resource_type == RESOURCE_SNAPSHOT ? NULL : place->fields[FIELD_GROUP];
    const struct single_pass pass = {
        .mode = {.dry_run = true, .only_cluster = place->fields[FIELD_CLUSTER], .only_group = group},
        .context = inquiry,
        .conclude = take_resource};
    return single_pass_run(&pass, invocation->options, invocation->config);
}

enum exit_status command_explain(const struct invocation *invocation)
{
    struct inquiry inquiry = {.options = invocation->options};
    enum exit_status status = invocation->options->explain_resource.id ? explain_resource(&inquiry, invocation)
                                                                       : explain_group(&inquiry, invocation->config);
    if (status == STATUS_OK)
        status = print_result(&inquiry);

    plan_output_done(&inquiry.report);
    buf_done(&inquiry.groups);
    whose_done(&inquiry.whose);
    strvec_done(&inquiry.others);
    return status;
}
