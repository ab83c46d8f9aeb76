/*
 * Decides when a request to one service may go: a token bucket that yields to throttling, slots for reads, a gate that
 * lets one write through at a time, and turns between the priorities.
 */
#pragma once

#include "ekstagd/aws/priority.h"
#include "ekstagd/io/loop.h"

#include <sys/queue.h>

struct limiter;

/* One request's place. Its owner sets the first four members, and zeroes the others. */
struct ticket {
    enum aws_priority priority;
    bool is_write;
    void (*granted)(void *context); /* fires from the loop; it must not free the limiter */
    void *context;

    enum {
        TICKET_IDLE,
        TICKET_WAITING,
        TICKET_GRANTED
    } state;
    bool prepaid;
    long long place;
    unsigned cuts_seen;
    TAILQ_ENTRY(ticket) link;
};

/* The rate is in requests a second, and the burst is twice that. */
struct limiter *limiter_new(struct loop *loop, double rate, unsigned read_slots);
void limiter_configure(struct limiter *limiter, double rate, unsigned read_slots);

/* Keeps the burst for urgent requests: the others still have the whole rate, but evenly spaced. */
void limiter_save_burst(struct limiter *limiter, bool saves);

/* Every ticket must have left. Takes NULL. */
void limiter_free(struct limiter *limiter);

/* A retry has queued once already, so it goes ahead of the others of its priority. */
void limiter_enter(struct limiter *limiter, struct ticket *ticket, bool is_retry);

/* Gives up the place in the queue, or the slot, if the ticket has either. */
void limiter_leave(struct limiter *limiter, struct ticket *ticket);

/* A granted write lets others go first. It keeps its token, so when it enters again it waits only for the gate. */
void limiter_step_aside(struct limiter *limiter, struct ticket *ticket);

/* Moves a grant to an idle ticket of the same sort. */
void limiter_hand_over(struct ticket *from, struct ticket *to);

/* AWS throttled the request that had this ticket. */
void limiter_throttled(struct limiter *limiter, const struct ticket *ticket);
