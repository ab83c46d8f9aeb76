/* The commands. They borrow their arguments. */
#pragma once

#include "ekstagd/cli/options.h"

struct invocation {
    const struct options *options;
    const struct config *config;   /* NULL for status, unless only the file has the address */
    const struct buf *config_text; /* what it was parsed from; NULL when no file is named */
};

typedef enum exit_status command_fn(const struct invocation *invocation);

command_fn command_init;
command_fn command_doctor;
command_fn command_run;
command_fn command_plan;
command_fn command_apply;
command_fn command_purge;
command_fn command_undo;
command_fn command_status;
command_fn command_explain;
command_fn command_audit;
command_fn command_report;
command_fn command_check_config;
command_fn command_iam_policy;
