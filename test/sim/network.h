/* The way from one process to the simulated AWS, with its delays and faults. It checks the limits on requests. */
#pragma once

#include "sim/reads.h"

struct link {
    struct transport transport;
    unsigned process;
    struct sim_reads reads;
    struct traffic {
        unsigned long requests;
        unsigned writes_in_flight;
        double tokens, refilled_at; /* of the rate limit */
        double active_at, throttled_at;
        double busy_since, busy_time; /* see deadlines.h; the second is the sum so far */
        unsigned busy_calls;          /* since the first */
    } traffic[DIALECT_COUNT];
};

void link_open(struct link *link, unsigned process);

/* Its transfers have been cancelled. */
void link_close(struct link *link);
