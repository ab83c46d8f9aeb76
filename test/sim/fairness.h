/* Directed scenarios, with default settings unless they say otherwise: work lands in time, at any size, in any trouble.
 */
#pragma once

#include <stdbool.h>

/* "all" runs each. False if there is none of that name; otherwise it returns only if the scenario held. */
bool fairness_run(const char *name);
