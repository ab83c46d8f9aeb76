#include "ekstagd/cli/commands.h"

#include "ekstagd/config/print.h"
#include "ekstagd/config/warnings.h"

#include <stdio.h>

enum exit_status command_check_config(const struct options *options, const struct config *config)
{
    CLEANUP(buf_done) struct buf text = {0};
    (options->json_output ? config_print_json : config_print_yaml)(config, &text);
    bool printed = fputs(buf_str(&text), stdout) != EOF && fflush(stdout) == 0;
    if (!printed)
        log_message(LEVEL_ERROR, "output.failed", "cannot write to standard output");

    CLEANUP(strvec_done) struct strvec warnings = {0};
    config_warnings(config, &warnings);
    VEC_EACH (warning, &warnings)
        log_message(LEVEL_WARNING, "config.warning", "%s", *warning);
    return printed ? STATUS_OK : STATUS_FAILED;
}
