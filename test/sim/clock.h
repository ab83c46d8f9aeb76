/* Virtual time and seeded chance. There is one clock, which the product and the simulated world share. */
#pragma once

#include "ekstagd/io/loop.h"

#include <stdint.h>

extern struct loop virtual_loop;

void clock_reset(uint64_t seed);
double clock_now(void);

/* Seconds since the epoch, as AWS has them. */
double clock_true_wall(void);

/* How far ahead of that the product's machine is. */
void clock_set_skew(double seconds);

/* Fires the timers that fall due in that time. False if they go on firing while no time passes. */
bool clock_run(double duration);

bool chance(double probability);
unsigned pick(unsigned count);
double between(double low, double high);
