/* One run: it starts, reloads and kills the product, under the settings in force. No other file touches it. */
#pragma once

#include "sim/settings.h"

/* Begins a run: an empty account, no outage, default settings and no copy. */
void world_begin(unsigned long seed);

/* Kills the copies, lets their requests arrive, and frees everything. */
void world_end(void);

/* Lets time pass. */
void world_run(double seconds);

/* A slot is below MOST_COPIES. Killing an empty one does nothing. */
void copy_start(unsigned slot);
void copy_kill(unsigned slot);
unsigned long copy_requests(unsigned slot, enum dialect dialect);
double copy_busy_time(unsigned slot, enum dialect dialect);
size_t copy_pending_groups(unsigned slot);

/* Puts these settings in force, in every copy. */
void copies_reload(const struct settings *chosen);
