/* Tests what ekstagd assumes of AWS, as far as reads can. docs/assurance.md has the list. */
#pragma once

#include "ekstagd/targets/checkup/probe.h"
#include "ekstagd/targets/connection.h"

/* For a connection that has a target. An assumption on which nothing there bears gets no check. */
void checkup_assumptions(const struct connection *connection, struct checks *checks, struct lane *lane);
