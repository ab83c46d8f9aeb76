/*
 * Progress: every difference is mended within its `interval` or `refresh`, whatever else goes on, unless something
 * that this very key depends on stands in the way.
 */
#pragma once

#include <stdbool.h>

/* A process has started, or the settings have changed. */
void deadlines_note_restart(void);

/* Call it after each change, and every few seconds. False if nothing differs. */
bool deadlines_check(void);
