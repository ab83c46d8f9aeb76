#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/daemon/journal.h"
#include "ekstagd/io/process.h"

#include <unistd.h>

static command_fn *const commands[COMMAND_COUNT] = {
    [COMMAND_INIT] = command_init,
    [COMMAND_DOCTOR] = command_doctor,
    [COMMAND_RUN] = command_run,
    [COMMAND_PLAN] = command_plan,
    [COMMAND_APPLY] = command_apply,
    [COMMAND_PURGE] = command_purge,
    [COMMAND_UNDO] = command_undo,
    [COMMAND_STATUS] = command_status,
    [COMMAND_EXPLAIN] = command_explain,
    [COMMAND_AUDIT] = command_audit,
    [COMMAND_REPORT] = command_report,
    [COMMAND_CHECK_CONFIG] = command_check_config,
    [COMMAND_IAM_POLICY] = command_iam_policy,
};

/* A command's result already lists what it wrote. Those of explain and doctor also cover what is warned of. */
static enum log_level log_threshold(const struct options *options)
{
    if (options->log_level_given || options->command == COMMAND_RUN)
        return options->log_level;
    return options->command == COMMAND_EXPLAIN || options->command == COMMAND_DOCTOR ? LEVEL_ERROR : LEVEL_WARNING;
}

static enum log_format log_format_of(const struct options *options)
{
    if (options->log_format_given)
        return options->log_format;
    if (journal_has_stderr() && journal_is_available())
        return LOG_FORMAT_JOURNAL;
    return isatty(STDERR_FILENO) ? LOG_FORMAT_TEXT : LOG_FORMAT_JSON;
}

static bool may_write(const struct options *options)
{
    enum command command = options->command;
    return !options->dry_run &&
           (command == COMMAND_RUN || command == COMMAND_APPLY || command == COMMAND_PURGE || command == COMMAND_UNDO);
}

static bool start_logging(const struct options *options, struct error *error)
{
    enum log_format format = log_format_of(options);
    if (format == LOG_FORMAT_JOURNAL && !journal_is_available())
        return error_set(error, "the log format is \"journal\", and no systemd journal is running; use text or json");
    if (format == LOG_FORMAT_JOURNAL)
        log_set_output(&journal_output);
    log_configure(log_threshold(options), format);
    log_set_rest(may_write(options) ? NULL : "*");

    /* Why a command was refused is for whoever typed it, wherever its log goes. */
    bool is_typed = format == LOG_FORMAT_JSON && !options->log_format_given && options->command != COMMAND_RUN;
    output_log_refusals(format != LOG_FORMAT_TEXT && !is_typed);
    return true;
}

static enum exit_status execute(const struct options *options)
{
    const struct overrides *overrides = &options->overrides;
    struct error error;
    if (!start_logging(options, &error))
        return output_refusal(&error, STATUS_CONFIG);
    if (!overrides_check(overrides, &error))
        return output_refusal(&error, STATUS_USAGE);
    /* A broken file must not keep anyone from seeing what the daemon does. */
    if (options->command == COMMAND_STATUS && (overrides->listen.value || !overrides->file.value))
        return command_status(&(struct invocation){.options = options});

    CLEANUP(buf_done) struct buf content = {0};
    const struct buf *text = overrides->file.value ? &content : NULL;
    if (text && !config_read_file(overrides->file.value, &content, &error))
        return output_refusal(&error, STATUS_CONFIG);
    struct config *config = config_parse(text, overrides, &error);
    if (!config)
        return output_refusal(&error, STATUS_CONFIG);

    enum exit_status status = commands[options->command](&(struct invocation){options, config, text});
    config_free(config);
    return status;
}

int main(int argc, char **argv)
{
    process_prepare();
    struct options options;
    enum exit_status status;
    if (options_parse(argc, argv, &options, &status))
        status = execute(&options);
    options_done(&options);
    return (int)status;
}
