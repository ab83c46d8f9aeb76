/* The checked configuration: a YAML file, if one is named, under the flags and variables. */
#pragma once

#include "ekstagd/config/overrides.h"
#include "ekstagd/config/settings.h"

#define CONFIG_SIZE_LIMIT ((size_t)1 << 20)

/* Appends the file's content, within the size limit. */
MUST_USE bool config_read_file(const char *path, struct buf *content, struct error *error);

/* `content` is that of overrides->file, or NULL when no file is named. Gives NULL on error. */
struct config *config_parse(const struct buf *content, const struct overrides *overrides, struct error *error);

bool config_has_organization(const struct config *config);

/* Takes NULL. */
void config_free(struct config *config);
