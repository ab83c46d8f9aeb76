/* One seeded run: a storm of changes and faults, then calm, in which the tags must converge and the writes cease. */
#pragma once

/* Returns only if every promise was kept. */
void storm_run(unsigned long seed, double hours);
