/*
 * max_removals, as it is by default: it holds a slip whatever else goes on, and nothing in ordinary life. No key that
 * is at risk may lose a tag, and the hold's token must then let all through.
 */
#pragma once

void bad_configurations_run(unsigned long seed);
