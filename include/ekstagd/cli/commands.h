/* The commands, one file each. They borrow their arguments. */
#pragma once

#include "ekstagd/cli/options.h"

typedef enum exit_status command_fn(const struct options *options, const struct config *config);

command_fn command_run;
command_fn command_plan;
command_fn command_apply;
command_fn command_check_config;
