/* The way from one process to the simulated AWS, with its delays and faults. It checks the limits on requests. */
#pragma once

#include "sim/cloud.h"
#include "sim/request.h"

enum fault {
    FAULT_NONE,
    FAULT_RESET,
    FAULT_HANG,
    FAULT_SLOW,
    FAULT_THROTTLING,
    FAULT_SERVER_ERROR,
    FAULT_CUT_OFF,
    FAULT_WRONG_BODY,
    FAULT_EXPIRED,
    FAULT_DENIED,
    FAULT_LOST_REPLY,
    FAULT_PARTLY_APPLIED,
    FAULT_REFUSED_KEY,
    FAULT_COUNT,
};

struct outage {
    enum fault fault;
    unsigned dialects; /* a bit for each */
    bool reads, writes;
    enum key key; /* for FAULT_REFUSED_KEY */
    double probability, until;
};

extern struct outage outages[2];

struct link {
    struct transport transport;
    unsigned process;
    unsigned writes_in_flight[DIALECT_COUNT];
    double tokens, refilled_at; /* of Auto Scaling's rate limit */
};

void link_open(struct link *link, unsigned process);
