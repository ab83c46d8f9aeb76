/* Settings that are valid, and yet can have no effect. */
#pragma once

#include "ekstagd/config/config.h"

/* Appends one unescaped "ORIGIN: what is wrong" for each. */
void config_warnings(const struct config *config, struct strvec *warnings);

/* Logs each as a config.warning event, and gives their number. */
size_t config_log_warnings(const struct config *config);

/* Logs one more, and gives true, if the file enables nothing and lets what is owned go. `file` may be NULL. */
bool config_warn_if_idle(const struct config *config, const char *file);
