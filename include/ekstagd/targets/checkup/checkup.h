/* After a dry pass: judges all that the configuration needs, by what the pass saw and by probes. It writes nothing. */
#pragma once

#include "ekstagd/state/check.h"
#include "ekstagd/targets/connections.h"

struct checkup;

/* Borrows all. `ended` fires from the loop, when the checks are complete and sorted. */
struct checkup *checkup_start(const struct connections *connections, struct checks *checks,
                              void (*ended)(void *context), void *context);

/* Takes NULL. */
void checkup_free(struct checkup *checkup);
