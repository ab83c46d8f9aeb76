/* The reconciler as a service: it runs until a signal stops it, and follows its configuration file. */
#pragma once

#include "ekstagd/config/config.h"

/* Everything is borrowed until daemon_run returns. */
struct daemon_settings {
    const struct config *config;
    const struct buf *config_text; /* what it was parsed from; NULL when no file is named */
    const struct overrides *overrides;
    bool dry_run;
};

enum daemon_outcome {
    DAEMON_STOPPED,
    DAEMON_MISCONFIGURED, /* starting again would not help */
    DAEMON_FAILED,
};

/* Sets *error unless it was stopped by a signal. */
enum daemon_outcome daemon_run(const struct daemon_settings *settings, struct error *error);
