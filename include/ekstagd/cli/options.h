/* The command line and the EKSTAGD_* variables. */
#pragma once

#include "ekstagd/base/log.h"
#include "ekstagd/cli/options_table.h"
#include "ekstagd/cli/resource_name.h"
#include "ekstagd/config/config.h"
#include "ekstagd/core/selection.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_DIFFERENCES = 2,
    STATUS_USAGE = 64,
    STATUS_CONFIG = 78,
};

/* Its strings are borrowed from argv and the environment, unless options_done frees them. */
struct options {
    enum command command;
    struct overrides overrides;
    bool log_format_given, log_level_given;
    enum log_format log_format;
    enum log_level log_level;
    bool json_output, cloudformation_output, kubernetes_output, detailed_exitcode, dry_run, keep_tags, strict;
    bool csv_output, split_output, for_report, for_purge;
    struct strvec required_keys; /* without repeats */
    struct selection only;
    double wait; /* seconds; 0 when not given */
    const char *from;
    double since;                          /* seconds since the epoch; 0 when not given */
    unsigned autoscaler_minor;             /* Y of --autoscaler-version 1.Y; 0 when not given */
    char *explain_cluster, *explain_group; /* also the only cluster override, unless a file is named */
    struct resource_name explain_resource; /* in place of those */
};

/*
 * True when a command should run. Otherwise it has printed the help, the version or what is wrong with the usage, and
 * *status is the exit status. Call options_done either way.
 */
MUST_USE bool options_parse(int argc, char **argv, struct options *options, enum exit_status *status);
void options_done(struct options *options);
