#include "ekstagd/aws/limiter.h"

#include "ekstagd/base/alloc.h"

#include <assert.h>
#include <math.h>

/*
 * AWS's bucket is shared with cluster-autoscaler, and throttling means that it is empty. So the rate falls far below
 * what AWS would bear, and stays there long enough for that bucket to fill again.
 */
#define CUT_TO 0.25
#define LOWEST_RATE 0.25
#define RECOVERY_SECONDS 120.0 /* from nothing to the configured rate */

#define ROUNDING 1e-6

struct limiter {
    struct loop *loop;
    struct timer *timer;
    struct write_gate *gate;
    LIST_ENTRY(limiter) gate_link;
    TAILQ_HEAD(, ticket) lanes[LANE_COUNT];
    double full_rate, rate, tokens, refilled_at;
    unsigned read_slots, reads, cuts;
};

static double burst(const struct limiter *limiter)
{
    return fmax(1, 2 * limiter->rate);
}

static void refill(struct limiter *limiter)
{
    double now = loop_now(limiter->loop), elapsed = now - limiter->refilled_at;
    double earned = elapsed * limiter->rate;
    limiter->refilled_at = now;
    limiter->rate = fmin(limiter->full_rate, limiter->rate + elapsed * limiter->full_rate / RECOVERY_SECONDS);
    limiter->tokens = fmin(burst(limiter), limiter->tokens + earned);
}

/* The first ticket that lacks only a token. */
static struct ticket *next_ticket(const struct limiter *limiter)
{
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        bool has_slot = lane == LANE_WRITE ? !limiter->gate->taken : limiter->reads < limiter->read_slots;
        if (has_slot && !TAILQ_EMPTY(&limiter->lanes[lane]))
            return TAILQ_FIRST(&limiter->lanes[lane]);
    }
    return NULL;
}

static void schedule(struct limiter *limiter)
{
    if (!next_ticket(limiter)) {
        loop_timer_stop(limiter->timer);
        return;
    }
    refill(limiter);
    loop_timer_start(limiter->timer, (1 - limiter->tokens) / limiter->rate);
}

static void dispatch(void *context)
{
    struct limiter *limiter = context;
    refill(limiter);
    for (struct ticket *ticket; limiter->tokens >= 1 - ROUNDING && (ticket = next_ticket(limiter));) {
        TAILQ_REMOVE(&limiter->lanes[ticket->lane], ticket, link);
        ticket->state = TICKET_GRANTED;
        ticket->cuts_seen = limiter->cuts;
        limiter->tokens--;
        if (ticket->lane == LANE_WRITE)
            limiter->gate->taken = true;
        else
            limiter->reads++;
        ticket->granted(ticket->context);
    }
    schedule(limiter);
}

struct limiter *limiter_new(struct loop *loop, struct write_gate *gate, double rate, unsigned read_slots)
{
    assert(rate > 0 && read_slots > 0);
    struct limiter *limiter = NEW(struct limiter);
    *limiter = (struct limiter){.loop = loop,
                                .timer = loop_timer_new(loop, dispatch, limiter),
                                .gate = gate,
                                .full_rate = rate,
                                .rate = rate,
                                .refilled_at = loop_now(loop),
                                .read_slots = read_slots};
    limiter->tokens = burst(limiter);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        TAILQ_INIT(&limiter->lanes[lane]);
    LIST_INSERT_HEAD(&gate->limiters, limiter, gate_link);
    return limiter;
}

void limiter_configure(struct limiter *limiter, double rate, unsigned read_slots)
{
    assert(rate > 0 && read_slots > 0);
    refill(limiter);
    /* A reload must not undo a cut. */
    limiter->rate = limiter->rate < limiter->full_rate ? fmin(limiter->rate, rate) : rate;
    limiter->full_rate = rate;
    limiter->read_slots = read_slots;
    schedule(limiter);
}

void limiter_free(struct limiter *limiter)
{
    if (!limiter)
        return;
    LIST_REMOVE(limiter, gate_link);
    loop_timer_free(limiter->timer);
    free(limiter);
}

void limiter_enter(struct limiter *limiter, struct ticket *ticket, bool is_retry)
{
    assert(ticket->state == TICKET_IDLE);
    ticket->state = TICKET_WAITING;
    if (is_retry)
        TAILQ_INSERT_HEAD(&limiter->lanes[ticket->lane], ticket, link);
    else
        TAILQ_INSERT_TAIL(&limiter->lanes[ticket->lane], ticket, link);
    schedule(limiter);
}

static void open_gate(struct write_gate *gate)
{
    struct limiter *limiter;
    gate->taken = false;
    LIST_FOREACH (limiter, &gate->limiters, gate_link)
        schedule(limiter);
}

void limiter_leave(struct limiter *limiter, struct ticket *ticket)
{
    if (ticket->state == TICKET_WAITING) {
        TAILQ_REMOVE(&limiter->lanes[ticket->lane], ticket, link);
    } else if (ticket->state == TICKET_GRANTED && ticket->lane == LANE_WRITE) {
        open_gate(limiter->gate);
    } else if (ticket->state == TICKET_GRANTED) {
        limiter->reads--;
        schedule(limiter);
    }
    ticket->state = TICKET_IDLE;
}

void limiter_throttled(struct limiter *limiter, const struct ticket *ticket)
{
    /* Requests that were in flight together are one sign, not many. */
    if (ticket->cuts_seen != limiter->cuts)
        return;
    refill(limiter);
    limiter->cuts++;
    limiter->rate = fmax(limiter->rate * CUT_TO, fmin(LOWEST_RATE, limiter->full_rate * CUT_TO));
    limiter->tokens = 0;
    schedule(limiter);
}
