/* Tries the reads that the configuration can need, and that the pass had no occasion for. */
#pragma once

#include "ekstagd/core/statement.h"
#include "ekstagd/targets/checkup/probe.h"
#include "ekstagd/targets/connection.h"

/* For a connection that has a target. `grants` is the printed policy. */
void checkup_try_reads(const struct connection *connection, const struct statements *grants, struct lane *lane);
