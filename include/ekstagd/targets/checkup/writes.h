/* Tries EC2's writes with DryRun, on real resources and with the real keys. The other services have no dry run. */
#pragma once

#include "ekstagd/core/statement.h"
#include "ekstagd/targets/checkup/probe.h"
#include "ekstagd/targets/connection.h"

/* `grants` is the printed policy, which says where a deletion needs the marker to be in place. */
void checkup_try_writes(const struct connection *connection, const struct statements *grants, struct lane *lane);

/* Once every lane has ended: adds each write that the rules may need and that has no check, as unproven. */
void checkup_add_untried_writes(const struct config *config, struct checks *checks);
