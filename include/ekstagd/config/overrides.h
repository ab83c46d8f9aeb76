/* Laying the flags and variables over what the file said. */
#pragma once

#include "ekstagd/config/config.h"

/* `config` has at least one target. The overrides have passed overrides_check. */
MUST_USE bool overrides_apply(const struct overrides *overrides, struct config *config, struct error *error);

/* Appends the items of a comma-separated list, without the spaces around them. Empty items are kept. */
void overrides_split(const char *text, struct strvec *items);
