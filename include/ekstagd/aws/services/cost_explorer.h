/* Cost Explorer, which knows the keys that are activated in Billing. Each call may cost a cent. */
#pragma once

#define COST_KEYS_PER_CALL 100

struct aws_operation;

/* Takes a struct strvec of keys, and gives a struct tagset: the status, such as "Active", of each that Billing lists.
 */
extern const struct aws_operation cost_explorer_list_keys;
