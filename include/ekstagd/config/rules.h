/* The `defaults` and `groups` keys of the file. */
#pragma once

#include "ekstagd/config/tree.h"
#include "ekstagd/core/policy.h"

/* Fills zeroed rules from the file's top-level map. The caller frees them either way. */
MUST_USE bool rules_read(const struct node *root, struct policy_rules *rules, struct error *error);
