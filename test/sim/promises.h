/*
 * Judges each write as it is sent, whatever becomes of it, by what really happened and what its sender had read. It
 * shares no code with the planner. It allows the windows of windows.h: the narrow ones, unless a fault was recent.
 */
#pragma once

#include "sim/history.h"

void promises_reset(void);

/* Call it before the settings change: a write that was planned a moment ago may still follow them. */
void promises_note_reload(void);

void promises_check_write(const struct sim_resource *resource, const struct write *write);
