#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/services/effective_policy.h"
#include "ekstagd/base/text.h"
#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/commands/audit.h"
#include "ekstagd/cli/commands/doubts.h"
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

/* A node group may have several Auto Scaling groups, and a pool has none. */
static void show_group(struct draft *draft, const struct group_view *group,
                       void (*note)(struct draft *draft, const struct draft_group *group))
{
    struct draft_group seen = {group->kind,      group->cluster,      group->name,
                               group->nodegroup, group->cluster_tags, .template_tags = group->template_tags};
    VEC_EACH (resource, &group->resources) {
        if (audit_applies(group, resource)) {
            seen.asg_tags = resource->tags;
            note(draft, &seen);
        }
    }
    if (!seen.asg_tags)
        note(draft, &seen);
}

static void note_group(void *context, const struct group_view *group)
{
    struct draft *draft = context;
    str_replace(&draft->region, group->place.fields[FIELD_REGION]);
    if (group->tag_policy && group->tag_policy->len > 0)
        draft->tag_policy = TAG_POLICY_FOUND;
    show_group(draft, group, draft_note_group);
}

static void note_exceptions(void *context, const struct group_view *group)
{
    show_group(context, group, draft_note_exceptions);
}

static void note_resource(void *context, const struct bill_entry *entry)
{
    struct init *init = context;
    if (entry->standing == STANDING_IN_GROUP)
        draft_note_resource(&init->draft, entry->place.resource_type, entry->place.fields[FIELD_RESOURCE], entry->tags,
                            entry->namespace, entry->by_attachment);

    /* A snapshot's volume may be in no group, and give its tags all the same. */
    if (entry->standing == STANDING_IN_GROUP && entry->place.resource_type == RESOURCE_SNAPSHOT && entry->parent_tags)
        draft_note_parent(&init->draft, entry->place.fields[FIELD_RESOURCE], entry->parent_tags);
    uncovered_note(&init->uncovered, entry);
}

/* Without permission to read the tag policy, all else can still be drafted. */
static void note_failure(void *context, const struct finding *finding)
{
    struct draft *draft = context;
    if (finding->type == FINDING_FAILURE && str_eq(finding->call.action, organizations_describe_tag_policy.action))
        draft->tag_policy = TAG_POLICY_UNREAD;
    else if (finding->type == FINDING_FAILURE)
        draft->is_incomplete = true;
}

/* Where no group could be read there is nothing to draft from. */
static enum exit_status conclude_survey(void *context, const struct reconciler *reconciler)
{
    struct init *init = context;
    reconciler_each_finding(reconciler, note_failure, &init->draft);
    reconciler_each_group(reconciler, note_group, &init->draft);
    reconciler_take_bill(reconciler, &(struct bill_sink){note_resource, NULL, init});
    reconciler_each_group(reconciler, note_exceptions, &init->draft);
    if (init->draft.region)
        draft_print(&init->draft, &init->text);
    return init->draft.is_incomplete || !init->draft.region ? STATUS_FAILED : STATUS_OK;
}

static enum exit_status conclude_plan(void *context, const struct reconciler *reconciler)
{
    struct init *init = context;
    reconciler_each_finding(reconciler, note_failure, &init->draft);
    if (init->draft.is_incomplete)
        return STATUS_FAILED;
    uncovered_log(&init->uncovered, reconciler);
    doubts_log_teams(&init->draft, reconciler);
    return STATUS_OK;
}

static enum exit_status try_draft(struct init *init, const struct options *options)
{
    struct error error;
    struct config *config = config_parse(&init->text, &(struct overrides){.file = {"the draft", "init"}}, &error);
    if (!config)
        return output_refusal(&error, STATUS_FAILED);
    config->max_removals.form = LIMIT_NONE; /* what it would lose is told as a warning, with nothing to approve */
    const struct single_pass pass = {.mode.dry_run = true, .context = init, .conclude = conclude_plan};
    enum exit_status status = single_pass_run(&pass, options, config);
    config_free(config);
    return status;
}

enum exit_status command_init(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct init init = {.uncovered.keys = &options->required_keys};
    draft_init(&init.draft, invocation->config, &options->required_keys);
    struct config reading = config_for_init(invocation->config);
    reading.tag_policy = options->required_keys.len > 0;
    const struct single_pass survey = {
        .mode = {.dry_run = true, .surveys = true}, .context = &init, .conclude = conclude_survey};

    enum exit_status status = single_pass_run(&survey, options, &reading);
    if (status == STATUS_OK)
        status = try_draft(&init, options);
    doubts_log(&init.draft);
    status = output_print(&init.text, status);
    buf_done(&init.text);
    uncovered_done(&init.uncovered);
    draft_done(&init.draft);
    return status;
}
