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

TAILQ_HEAD(tickets, ticket);

struct lane {
    struct tickets reads, writes;
    double served; /* rises with each grant, more slowly for a greater share */
};

struct limiter {
    struct loop *loop;
    struct timer *timer;
    struct lane lanes[AWS_PRIORITY_COUNT];
    struct tickets prepaid;
    double served; /* of the lane that is furthest on, before its last grant */
    long long entries;
    double full_rate, rate, tokens, refilled_at;
    unsigned read_slots, reads, cuts;
    bool writing, saves_burst;
    double unhurried_at; /* while the burst is saved: when the next that is not urgent may go */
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

static struct tickets *queue_of(struct limiter *limiter, const struct ticket *ticket)
{
    struct lane *lane = &limiter->lanes[ticket->priority];
    return ticket->prepaid ? &limiter->prepaid : ticket->is_write ? &lane->writes : &lane->reads;
}

static struct ticket *first_with_slot(const struct limiter *limiter, const struct lane *lane)
{
    struct ticket *read = limiter->reads < limiter->read_slots ? TAILQ_FIRST(&lane->reads) : NULL;
    struct ticket *write = limiter->writing ? NULL : TAILQ_FIRST(&lane->writes);
    return !read || (write && write->place < read->place) ? write : read;
}

static double pause_of(const struct limiter *limiter, enum aws_priority priority)
{
    return limiter->saves_burst && priority != AWS_URGENT ? limiter->unhurried_at - loop_now(limiter->loop) : 0;
}

/* Of those that lack only a token, the one whose lane has been served least. */
static struct ticket *next_ticket(const struct limiter *limiter)
{
    if (!limiter->writing && !TAILQ_EMPTY(&limiter->prepaid))
        return TAILQ_FIRST(&limiter->prepaid);
    struct ticket *next = NULL;
    for (const struct lane *lane = limiter->lanes; lane < limiter->lanes + AWS_PRIORITY_COUNT; lane++) {
        struct ticket *first = first_with_slot(limiter, lane);
        /* The urgent lane is looked at first. */
        if (first && (!next || (lane->served < limiter->lanes[next->priority].served &&
                                (next->priority != AWS_URGENT || pause_of(limiter, first->priority) <= ROUNDING))))
            next = first;
    }
    return next;
}

static double wait_of(const struct limiter *limiter, const struct ticket *ticket)
{
    return ticket->prepaid ? 0 : fmax((1 - limiter->tokens) / limiter->rate, pause_of(limiter, ticket->priority));
}

static void schedule(struct limiter *limiter)
{
    const struct ticket *next = next_ticket(limiter);
    if (!next) {
        loop_timer_stop(limiter->timer);
        return;
    }
    refill(limiter);
    loop_timer_start(limiter->timer, wait_of(limiter, next));
}

/* A lane that has been idle goes next, but has saved nothing up. */
static void charge(struct limiter *limiter, enum aws_priority priority)
{
    struct lane *lane = &limiter->lanes[priority];
    limiter->served = fmax(limiter->served, lane->served);
    lane->served = limiter->served + (priority == AWS_URGENT ? 1 : 2);
    limiter->tokens--;
    if (limiter->saves_burst && priority != AWS_URGENT)
        limiter->unhurried_at = fmax(limiter->unhurried_at + 1 / limiter->rate, loop_now(limiter->loop));
}

static void dispatch(void *context)
{
    struct limiter *limiter = context;
    refill(limiter);
    for (struct ticket *ticket; (ticket = next_ticket(limiter)) && wait_of(limiter, ticket) <= ROUNDING;) {
        TAILQ_REMOVE(queue_of(limiter, ticket), ticket, link);
        ticket->state = TICKET_GRANTED;
        ticket->cuts_seen = limiter->cuts;
        if (!TAKE(ticket->prepaid))
            charge(limiter, ticket->priority);
        if (ticket->is_write)
            limiter->writing = true;
        else
            limiter->reads++;
        ticket->granted(ticket->context);
    }
    schedule(limiter);
}

struct limiter *limiter_new(struct loop *loop, double rate, unsigned read_slots)
{
    assert(rate > 0 && read_slots > 0);
    struct limiter *limiter = NEW(struct limiter);
    *limiter = (struct limiter){.loop = loop,
                                .timer = loop_timer_new(loop, dispatch, limiter),
                                .full_rate = rate,
                                .rate = rate,
                                .refilled_at = loop_now(loop),
                                .read_slots = read_slots};
    limiter->tokens = burst(limiter);
    TAILQ_INIT(&limiter->prepaid);
    for (size_t i = 0; i < AWS_PRIORITY_COUNT; i++) {
        TAILQ_INIT(&limiter->lanes[i].reads);
        TAILQ_INIT(&limiter->lanes[i].writes);
    }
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

void limiter_save_burst(struct limiter *limiter, bool saves)
{
    limiter->saves_burst = saves;
    schedule(limiter);
}

void limiter_free(struct limiter *limiter)
{
    if (!limiter)
        return;
    loop_timer_free(limiter->timer);
    free(limiter);
}

void limiter_enter(struct limiter *limiter, struct ticket *ticket, bool is_retry)
{
    assert(ticket->state == TICKET_IDLE);
    ticket->state = TICKET_WAITING;
    ticket->place = is_retry ? -++limiter->entries : ++limiter->entries;
    if (is_retry)
        TAILQ_INSERT_HEAD(queue_of(limiter, ticket), ticket, link);
    else
        TAILQ_INSERT_TAIL(queue_of(limiter, ticket), ticket, link);
    schedule(limiter);
}

void limiter_leave(struct limiter *limiter, struct ticket *ticket)
{
    if (ticket->state == TICKET_WAITING) {
        TAILQ_REMOVE(queue_of(limiter, ticket), ticket, link);
    } else if (ticket->state == TICKET_GRANTED) {
        if (ticket->is_write)
            limiter->writing = false;
        else
            limiter->reads--;
        schedule(limiter);
    }
    ticket->state = TICKET_IDLE;
    ticket->prepaid = false;
}

void limiter_step_aside(struct limiter *limiter, struct ticket *ticket)
{
    assert(ticket->state == TICKET_GRANTED && ticket->is_write);
    limiter_leave(limiter, ticket);
    ticket->prepaid = true;
}

void limiter_hand_over(struct ticket *from, struct ticket *to)
{
    assert(from->state == TICKET_GRANTED && to->state == TICKET_IDLE && from->is_write == to->is_write);
    from->state = TICKET_IDLE;
    to->state = TICKET_GRANTED;
    to->cuts_seen = from->cuts_seen;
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
