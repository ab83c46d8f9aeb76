#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/commands/audit.h"
#include "ekstagd/cli/commands/uncovered.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/cli/single_pass.h"
#include "ekstagd/config/command_rules.h"
#include "ekstagd/config/draft_print.h"

struct init {
    struct draft draft;
    struct uncovered uncovered;
    struct buf text;
};

static struct draft_group draft_group_of(const struct group_view *group)
{
    struct draft_group seen = {group->kind,      group->cluster,      group->name,
                               group->nodegroup, group->cluster_tags, .template_tags = group->template_tags};
    VEC_EACH (resource, &group->resources)
        if (audit_applies(group, resource))
            seen.asg_tags = resource->tags;
    return seen;
}

static void note_group(void *context, const struct group_view *group)
{
    struct draft *draft = context;
    const struct draft_group seen = draft_group_of(group);
    str_replace(&draft->region, group->place.fields[FIELD_REGION]);
    draft_note_group(draft, &seen);
}

static void note_exceptions(void *context, const struct group_view *group)
{
    const struct draft_group seen = draft_group_of(group);
    draft_note_exceptions(context, &seen);
}

static void note_resource(void *context, const struct bill_entry *entry)
{
    struct init *init = context;
    if (entry->standing == STANDING_IN_GROUP)
        draft_note_resource(&init->draft, entry->place.resource_type, entry->tags, entry->by_attachment);
    uncovered_note(&init->uncovered, entry);
}

static void note_failure(void *context, const struct finding *finding)
{
    *(bool *)context |= finding->type == FINDING_FAILURE;
}

static bool has_failure(const struct reconciler *reconciler)
{
    bool failed = false;
    reconciler_each_finding(reconciler, note_failure, &failed);
    return failed;
}

/* Where no group could be read there is nothing to draft from. */
static enum exit_status conclude_survey(void *context, const struct reconciler *reconciler)
{
    struct init *init = context;
    init->draft.is_incomplete = has_failure(reconciler);
    reconciler_each_group(reconciler, note_group, &init->draft);
    reconciler_take_bill(reconciler, &(struct bill_sink){note_resource, NULL, init});
    reconciler_each_group(reconciler, note_exceptions, &init->draft);
    if (init->draft.region)
        draft_print(&init->draft, &init->text);
    return init->draft.is_incomplete || !init->draft.region ? STATUS_FAILED : STATUS_OK;
}

static enum exit_status conclude_plan(void *context, const struct reconciler *reconciler)
{
    if (has_failure(reconciler))
        return STATUS_FAILED;
    uncovered_log(context, reconciler);
    return STATUS_OK;
}

static enum exit_status try_draft(struct init *init, const struct options *options)
{
    struct error error;
    struct config *config = config_parse(&init->text, &(struct overrides){.file = {"the draft", "init"}}, &error);
    if (!config)
        return output_refusal(&error, STATUS_FAILED);
    const struct single_pass pass = {.mode.dry_run = true, .context = &init->uncovered, .conclude = conclude_plan};
    enum exit_status status = single_pass_run(&pass, options, config);
    config_free(config);
    return status;
}

enum exit_status command_init(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct init init = {.uncovered.keys = &options->required_keys};
    draft_init(&init.draft, invocation->config, &options->required_keys);
    const struct config reading = config_for_init(invocation->config);
    const struct single_pass survey = {
        .mode = {.dry_run = true, .surveys = true}, .context = &init, .conclude = conclude_survey};

    enum exit_status status = single_pass_run(&survey, options, &reading);
    if (status == STATUS_OK)
        status = try_draft(&init, options);
    status = output_print(&init.text, status);
    buf_done(&init.text);
    uncovered_done(&init.uncovered);
    draft_done(&init.draft);
    return status;
}
