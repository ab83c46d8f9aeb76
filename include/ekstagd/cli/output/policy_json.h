/* IAM's form of a policy, and its limits. */
#pragma once

#include "ekstagd/core/statement.h"

#include <jansson.h>

#define MANAGED_POLICY_LIMIT 6144U /* characters, not counting white space */
#define POLICIES_PER_ROLE 10U      /* unless the account's quota has been raised */

/* Condenses the statements first. */
json_t *policy_json(struct statements *statements);
size_t policy_size(const json_t *policy);

/* A new list of policies that have its statements, in order. Each is within the limit, unless one statement is not. */
json_t *policy_split(const json_t *policy);
