/* One seeded run: a storm of changes and faults, then calm, in which the tags must converge and the writes cease. */
#pragma once

#include <stdbool.h>

/* Returns only if every promise was kept. */
void scenario_run(unsigned long seed, double storm_seconds, bool tracing);
