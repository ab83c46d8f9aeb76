/* Every command and flag, as the parser and the help both see them. */
#pragma once

#include <stddef.h>

enum command {
    COMMAND_INIT,
    COMMAND_DOCTOR,
    COMMAND_RUN,
    COMMAND_PLAN,
    COMMAND_APPLY,
    COMMAND_PURGE,
    COMMAND_UNDO,
    COMMAND_STATUS,
    COMMAND_EXPLAIN,
    COMMAND_AUDIT,
    COMMAND_REPORT,
    COMMAND_CHECK_CONFIG,
    COMMAND_IAM_POLICY,
    COMMAND_COUNT,
};

#define COMMAND_BIT(command) (1U << (command))

struct command_spec {
    const char *name;
    const char *operand; /* NULL when it takes none */
    const char *summary, *description, *example;
};

enum flag {
    FLAG_CONFIG,
    FLAG_CLUSTER,
    FLAG_REGION,
    FLAG_PROFILE,
    FLAG_PROPAGATE,
    FLAG_LABEL_PREFIX,
    FLAG_TAINT_PREFIX,
    FLAG_OWNER,
    FLAG_INTERVAL,
    FLAG_REFRESH,
    FLAG_LISTEN,
    FLAG_QUEUE_URL,
    FLAG_MAX_REMOVALS,
    FLAG_APPROVE,
    FLAG_ONLY,
    FLAG_WAIT,
    FLAG_FROM,
    FLAG_SINCE,
    FLAG_STRICT,
    FLAG_DRY_RUN,
    FLAG_KEEP_TAGS,
    FLAG_AUTOSCALER_VERSION,
    FLAG_REQUIRE,
    FLAG_REPORT,
    FLAG_PURGE,
    FLAG_DETAILED_EXITCODE,
    FLAG_OUTPUT,
    FLAG_LOG_FORMAT,
    FLAG_LOG_LEVEL,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
};

struct flag_spec {
    const char *name, *short_name; /* with their dashes */
    const char *variable;          /* NULL when it has none */
    const char *argument;          /* NULL for a switch */
    unsigned commands;             /* the bits of those that take it */
    unsigned unsafe_to_ignore;     /* the commands that would do what the flag forbids, so refuse its variable */
    const char *advice;            /* for a user of those commands */
    const char *summary;
};

extern const struct command_spec command_specs[COMMAND_COUNT];
extern const struct flag_spec flag_specs[FLAG_COUNT];
