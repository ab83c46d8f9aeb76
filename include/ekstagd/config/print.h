/* A configuration as text that config_parse reads back with the same meaning. Both forms are safe on a terminal. */
#pragma once

#include "ekstagd/config/config.h"

#include <jansson.h>

/* What is printed, as a tree, which the caller releases. */
json_t *config_as_json(const struct config *config);

void config_print_yaml(const struct config *config, struct buf *out);
void config_print_json(const struct config *config, struct buf *out);

/* One text, with quotes if it needs them. */
void config_print_text(const char *text, struct buf *out);

/* Only what decides the tags, and not what may differ between a daemon and a command with the same file. Not a file. */
void config_print_rules(const struct config *config, struct buf *out);
