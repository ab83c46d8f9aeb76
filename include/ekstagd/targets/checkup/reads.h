/* What the pass has shown of credentials, roles and reads. */
#pragma once

#include "ekstagd/targets/checkup/probe.h"
#include "ekstagd/targets/connections.h"

/* Its account and region, as far as they are known. */
struct finding checkup_place(const struct connection *connection);

/* Each also adds a probe that names the identity, if the lane is not NULL and the credentials work. */
void checkup_reads_of_connection(const struct connection *connection, struct checks *checks, struct lane *lane);
void checkup_reads_of_discovery(const struct discovery *discovery, struct checks *checks, struct lane *lane);

/* Adds a failed check for a failure, with the remedy for its kind. `role_arn` is of who called, and may be NULL. */
void checkup_add_failure(struct checks *checks, const struct finding *failure, const char *role_arn);
