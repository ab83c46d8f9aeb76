/* Asks Billing whether the keys that the rules put on what is billed are activated as cost allocation tags. */
#pragma once

#include "ekstagd/targets/checkup/probe.h"
#include "ekstagd/targets/connections.h"

/* The client is a caller's own, since a member account's role is refused; it is in `region`. */
void checkup_billing(const struct connections *connections, struct aws_client *client, const char *region,
                     struct lane *lane);
