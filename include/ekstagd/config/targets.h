/* Reads what is in scope: `targets`, or else the top level's `clusters` and `region`. */
#pragma once

#include "ekstagd/config/overrides.h"
#include "ekstagd/config/tree.h"

#define SET_A_CLUSTER "no cluster is named: set --cluster, EKSTAGD_CLUSTER, or \"clusters\" in a file that -c names"

MUST_USE bool targets_read(const struct node *root, const struct overrides *overrides, struct config *config,
                           struct error *error);
void target_config_done(struct target_config *target);
