/* Decides when a request may go: a token bucket that yields to throttling, connection slots, and priorities. */
#pragma once

#include "ekstagd/io/loop.h"

#include <sys/queue.h>

struct limiter;

/* The most pressing first. */
enum lane {
    LANE_WRITE,
    LANE_URGENT,
    LANE_ROUTINE,
    LANE_COUNT,
};

/* Limiters that share a gate let one write through at a time between them. Zero-initialise it. */
struct write_gate {
    bool taken;
    LIST_HEAD(, limiter) limiters;
};

/* One request's place. Its owner sets the first three members, and zeroes the others. */
struct ticket {
    enum lane lane;
    void (*granted)(void *context); /* fires from the loop; it must not free the limiter */
    void *context;
    enum {
        TICKET_IDLE,
        TICKET_WAITING,
        TICKET_GRANTED
    } state;
    unsigned cuts_seen;
    TAILQ_ENTRY(ticket) link;
};

/* The rate is in requests a second, and the burst is twice that. The gate is borrowed. */
struct limiter *limiter_new(struct loop *loop, struct write_gate *gate, double rate, unsigned read_slots);
void limiter_configure(struct limiter *limiter, double rate, unsigned read_slots);

/* Every ticket must have left. Takes NULL. */
void limiter_free(struct limiter *limiter);

/* A retry has queued once already, so it goes to the front of its lane. */
void limiter_enter(struct limiter *limiter, struct ticket *ticket, bool is_retry);

/* Gives up the place in the queue, or the slot, if the ticket has either. */
void limiter_leave(struct limiter *limiter, struct ticket *ticket);

/* AWS throttled the request that had this ticket. */
void limiter_throttled(struct limiter *limiter, const struct ticket *ticket);
