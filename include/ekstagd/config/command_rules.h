/* The commands that look at more than the configuration tags have rules of their own, which add no tag. */
#pragma once

#include "ekstagd/config/settings.h"

/* Each borrows all from `config`, and needs no freeing. They reach what is billed, every type, and those types. */
struct config config_for_report(const struct config *config);
struct config config_for_purge(const struct config *config);
struct config config_for_search(const struct config *config, unsigned types);

/* These read the launch templates: of the Auto Scaling groups alone, and with all that is billed. */
struct config config_for_audit(const struct config *config);
struct config config_for_init(const struct config *config);
