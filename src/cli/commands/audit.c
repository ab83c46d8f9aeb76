#include "ekstagd/cli/commands/audit.h"

#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/output/audit.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/cli/single_pass.h"
#include "ekstagd/config/command_rules.h"

struct audit {
    const struct invocation *invocation;
    struct audit_report report;
};

bool audit_applies(const struct group_view *group, const struct resource_view *resource)
{
    return resource->type == RESOURCE_ASG && resource->id && !group->deleting && !resource->deleting;
}

struct audit_input audit_input_of(const struct group_view *group, const struct resource_view *asg,
                                  const struct policy *policy)
{
    return (struct audit_input){.name = group->name,
                                .tags = asg->tags,
                                .origin = asg->origin,
                                .nodegroup = group->nodegroup,
                                .userdata = group->userdata,
                                .policy = policy,
                                .hints = group->hints,
                                .types_unread = group->types_unread};
}

static void judge_group(void *context, const struct group_view *group)
{
    struct audit *audit = context;
    struct audit_report *report = &audit->report;
    CLEANUP(policy_done) struct policy policy = {0};
    const char *const *fields = group->place.fields;
    struct placeholders place = {group->cluster, group->name, fields[FIELD_REGION], fields[FIELD_ACCOUNT]};
    policy_resolve(&audit->invocation->config->rules, group->kind, &place, &policy);

    bool judged = false, flawed = false;
    VEC_EACH (asg, &group->resources) {
        if (!audit_applies(group, asg))
            continue;
        struct audited_asg audited = {.place = group->place};
        audited.place.fields[FIELD_RESOURCE] = asg->id;
        struct audit_input input = audit_input_of(group, asg, &policy);
        input.autoscaler_minor = report->autoscaler_minor;
        audit_judge(&input, &audited.result);
        judged = true;
        flawed |= audited.result.flaws.len > 0;
        if (audited.result.flaws.len + audited.result.notes.len > 0)
            *VEC_PUSH(&report->asgs) = audited;
    }
    report->groups += judged;
    report->flawed_groups += flawed;
}

static enum exit_status conclude(void *context, const struct reconciler *reconciler)
{
    struct audit *audit = context;
    struct audit_report *report = &audit->report;
    const struct options *options = audit->invocation->options;
    plan_output_complete(&report->pass, reconciler);
    reconciler_each_group(reconciler, judge_group, audit);

    CLEANUP(buf_done) struct buf text = {0};
    (options->json_output ? audit_print_json : audit_print_text)(report, &text);
    bool differs = options->detailed_exitcode && report->flawed_groups > 0;
    return output_print(&text, report->pass.errors.len > 0 ? STATUS_FAILED : differs ? STATUS_DIFFERENCES : STATUS_OK);
}

enum exit_status command_audit(const struct invocation *invocation)
{
    const struct config reading = config_for_audit(invocation->config);
    struct audit audit = {invocation, .report.autoscaler_minor = invocation->options->autoscaler_minor};
    const struct single_pass pass = {
        .mode = {.dry_run = true, .audits = true}, .context = &audit, .conclude = conclude};
    enum exit_status status = single_pass_run(&pass, invocation->options, &reading);
    VEC_EACH (asg, &audit.report.asgs)
        audit_result_done(&asg->result);
    VEC_FREE(&audit.report.asgs);
    plan_output_done(&audit.report.pass);
    return status;
}
