#include "ekstagd/cli/single_pass.h"

#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/io/runtime.h"

#include <inttypes.h>
#include <unistd.h>

#define PROGRESS_DELAY 0.5
#define PROGRESS_PERIOD 0.2

struct execution {
    const struct single_pass *pass;
    struct runtime runtime;
    struct reconciler *reconciler;
    struct timer *progress_timer;
    enum exit_status status;
};

static void show_progress(void *context)
{
    const struct execution *execution = context;
    CLEANUP(status_done) struct status status;
    reconciler_status(execution->reconciler, &status);
    size_t found = 0, done = 0;
    VEC_EACH (target, &status.targets) {
        VEC_EACH (cluster, &target->clusters) {
            found += cluster->groups;
            done += cluster->groups_idle;
        }
    }
    uint64_t changes = 0;
    for (size_t i = 0; i < ACTION_COUNT; i++)
        changes += status.counts.changes[i];

    CLEANUP(buf_done) struct buf line = {0};
    buf_printf(&line, "%zu of %zu groups done", done, found);
    if (!execution->pass->mode.dry_run)
        buf_printf(&line, ", %" PRIu64 " tag%s changed", changes, changes == 1 ? "" : "s");
    log_show_progress(line.data);
    loop_timer_start(execution->progress_timer, PROGRESS_PERIOD);
}

static void on_written(void *context, const struct finding *finding)
{
    const struct single_pass *pass = ((struct execution *)context)->pass;
    if (pass->written)
        pass->written(pass->context, finding);
}

static void on_finished(void *context)
{
    runtime_stop(&((struct execution *)context)->runtime);
}

static void on_unusable(void *context, const struct error *error)
{
    struct execution *execution = context;
    log_show_progress("");
    if (execution->status == STATUS_OK)
        execution->status = output_refusal(error, STATUS_CONFIG);
    runtime_stop(&execution->runtime);
}

/* False if there is neither a group nor a failure that could hide one. */
static bool has_found_any(const struct reconciler *reconciler)
{
    CLEANUP(status_done) struct status status;
    reconciler_status(reconciler, &status);
    bool any = false;
    VEC_EACH (target, &status.targets) {
        any |= target->failing;
        VEC_EACH (cluster, &target->clusters)
            any |= cluster->groups > 0;
    }
    return any;
}

static void log_failure(UNUSED void *context, const struct finding *failure)
{
    finding_log(failure, LEVEL_ERROR, "sync.failed", "cannot ", 1);
}

static void run_to_end(struct execution *execution)
{
    if (reconciler_is_idle(execution->reconciler))
        return;
    execution->progress_timer = loop_timer_new(execution->runtime.loop, show_progress, execution);
    if (log_is_for_people() && output_is_terminal(STDERR_FILENO))
        loop_timer_start(execution->progress_timer, PROGRESS_DELAY);
    runtime_run(&execution->runtime);
    loop_timer_free(execution->progress_timer);
    log_show_progress("");
}

enum exit_status single_pass_run(const struct single_pass *pass, const struct options *given,
                                 const struct config *config)
{
    struct execution execution = {.pass = pass};
    struct error error;
    if (!runtime_open(&execution.runtime, &error))
        return output_refusal(&error, STATUS_FAILED);

    struct reconciler_mode mode = pass->mode;
    mode.only = given->only;
    const struct reconciler_options options = {.once = true,
                                               .mode = mode,
                                               .context = &execution,
                                               .written = on_written,
                                               .unconfirmed = on_written,
                                               .finished = on_finished,
                                               .unusable = on_unusable};
    execution.reconciler =
        reconciler_new(execution.runtime.loop, execution.runtime.transport, config, &options, &error);
    if (execution.reconciler)
        run_to_end(&execution);
    else
        execution.status = output_refusal(&error, STATUS_CONFIG);
    if (execution.status == STATUS_OK && given->only.len > 0 && !has_found_any(execution.reconciler)) {
        error_set(&error, "--only matches no group of the clusters in scope");
        execution.status = output_refusal(&error, STATUS_FAILED);
    }
    if (execution.status == STATUS_OK && pass->checks) {
        reconciler_start_checkup(execution.reconciler, pass->checks);
        run_to_end(&execution);
    }
    if (execution.status == STATUS_OK) {
        reconciler_check_scope(execution.reconciler, log_failure, NULL);
        execution.status = pass->conclude(pass->context, execution.reconciler);
    }
    reconciler_free(execution.reconciler);
    runtime_close(&execution.runtime);
    return execution.status;
}
