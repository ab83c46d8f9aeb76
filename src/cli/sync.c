/* plan, apply and purge: one pass and one report, in three modes. */
#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/output.h"
#include "ekstagd/cli/report.h"
#include "ekstagd/cli/single_pass.h"
#include "ekstagd/config/warnings.h"

struct sync {
    struct report report;
    const struct options *options;
};

static void on_written(void *context, const struct finding *finding)
{
    report_add(&((struct sync *)context)->report, finding);
}

static enum exit_status conclude(void *context, const struct reconciler *reconciler)
{
    struct sync *sync = context;
    struct report *report = &sync->report;
    report_complete(report, reconciler);
    CLEANUP(buf_done) struct buf text = {0};
    (sync->options->json_output ? report_print_json : report_print_text)(report, &text);

    bool differs = sync->options->detailed_exitcode && report->changes.len > 0;
    return output_print(&text, report->errors.len > 0 ? STATUS_FAILED : differs ? STATUS_DIFFERENCES : STATUS_OK);
}

static enum exit_status sync_once(const struct invocation *invocation, struct reconciler_mode mode)
{
    struct sync sync = {.report.applied = !mode.dry_run, .options = invocation->options};
    const struct single_pass pass = {.mode = mode, .context = &sync, .written = on_written, .conclude = conclude};
    enum exit_status status = single_pass_run(&pass, invocation->config);
    report_done(&sync.report);
    return status;
}

enum exit_status command_plan(const struct invocation *invocation)
{
    config_log_warnings(invocation->config);
    return sync_once(invocation, (struct reconciler_mode){.dry_run = true});
}

enum exit_status command_apply(const struct invocation *invocation)
{
    return sync_once(invocation, (struct reconciler_mode){0});
}

enum exit_status command_purge(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    return sync_once(invocation, (struct reconciler_mode){
                                     .dry_run = options->dry_run, .purge = true, .keep_tags = options->keep_tags});
}
