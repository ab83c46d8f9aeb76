/* Settings that are valid, and yet can have no effect. */
#pragma once

#include "ekstagd/config/config.h"

/* Appends one unescaped "ORIGIN: what is wrong" for each. */
void config_warnings(const struct config *config, struct strvec *warnings);

/* Logs each as a config.warning event. */
void config_log_warnings(const struct config *config);
