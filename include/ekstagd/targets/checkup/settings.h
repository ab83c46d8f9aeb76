/* What in the configuration itself would keep a write back, or let one do harm. */
#pragma once

#include "ekstagd/targets/checkup/probe.h"
#include "ekstagd/targets/connection.h"

/* For a connection that has a target. One for each account is enough to ask for the tag policy. */
void checkup_settings(const struct connection *connection, bool asks_for_tag_policy, struct checks *checks,
                      struct lane *lane);
