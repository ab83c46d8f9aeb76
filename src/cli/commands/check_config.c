#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/config/print.h"
#include "ekstagd/config/warnings.h"

enum exit_status command_check_config(const struct invocation *invocation)
{
    CLEANUP(buf_done) struct buf text = {0};
    (invocation->options->json_output ? config_print_json : config_print_yaml)(invocation->config, &text);
    enum exit_status status = output_print(&text, STATUS_OK);
    size_t warnings = config_log_warnings(invocation->config);
    if (warnings == 0 || !invocation->options->strict)
        return status;
    struct error error;
    error_set(&error, "the configuration has %zu warning%s, and --strict allows none", warnings,
              warnings == 1 ? "" : "s");
    return output_refusal(&error, STATUS_CONFIG);
}
