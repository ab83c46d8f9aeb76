#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/output/checks.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/cli/single_pass.h"

struct doctor {
    const struct options *options;
    struct checks checks;
};

static enum exit_status conclude(void *context, UNUSED const struct reconciler *reconciler)
{
    const struct doctor *doctor = context;
    CLEANUP(buf_done) struct buf text = {0};
    (doctor->options->json_output ? checks_print_json : checks_print_text)(&doctor->checks, &text);
    return output_print(&text, checks_count(&doctor->checks, CHECK_FAILED) > 0 ? STATUS_FAILED : STATUS_OK);
}

enum exit_status command_doctor(const struct invocation *invocation)
{
    struct doctor doctor = {.options = invocation->options};
    const struct single_pass pass = {
        .mode.dry_run = true, .context = &doctor, .checks = &doctor.checks, .conclude = conclude};
    enum exit_status status = single_pass_run(&pass, invocation->options, invocation->config);
    checks_done(&doctor.checks);
    return status;
}
