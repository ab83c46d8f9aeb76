/* A histogram of the seconds from a message's arrival in the queue to a write that it caused. Zero-initialise it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define DELAY_BOUND_COUNT 9

struct delays {
    uint64_t within[DELAY_BOUND_COUNT]; /* how many were no longer than each bound */
    uint64_t count;
    double sum, last;
};

/* From a quarter of a second, doubling. */
static inline double delay_bound(size_t index)
{
    return (double)(1U << index) / 4;
}

static inline void delays_add(struct delays *delays, double seconds)
{
    for (size_t i = 0; i < DELAY_BOUND_COUNT; i++)
        delays->within[i] += seconds <= delay_bound(i);
    delays->count++;
    delays->sum += seconds;
    delays->last = seconds;
}
