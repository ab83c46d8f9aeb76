#include "sim/network.h"

#include "sim/clock.h"
#include "sim/promises.h"
#include "sim/services.h"
#include "sim/settings.h"

#include <math.h>
#include <time.h>

#define TOLERATED_SKEW 300.0

struct outage outages[2];

/* It outlives a cancelled transfer, since a request that has left is still carried out. */
struct exchange {
    struct transfer base;
    struct timer *timer;
    struct request request;
    struct http_reply reply;
    enum fault fault;
    bool arrived;
    double deadline;
    transfer_done_fn *done; /* NULL once cancelled */
    void *context;
};

static const char *const fault_names[FAULT_COUNT] = {
    "none",       "reset",   "hang",   "slow",       "throttling",     "server error", "cut off",
    "wrong body", "expired", "denied", "lost reply", "partly applied", "refused key"};

static enum fault choose_fault(const struct request *request)
{
    for (const struct outage *outage = outages; outage < outages + COUNT_OF(outages); outage++) {
        if (clock_now() >= outage->until || !(outage->dialects >> request->dialect & 1))
            continue;
        if (outage->fault == FAULT_REFUSED_KEY
                ? request_lists(request, "Tag", key_name(outage->key))
                : (request->is_write ? outage->writes : outage->reads) && chance(outage->probability))
            return outage->fault;
    }
    return FAULT_NONE;
}

static void carry_out(struct exchange *exchange)
{
    const struct request *request = &exchange->request;
    struct http_reply *reply = &exchange->reply;
    if (request->dialect == DIALECT_CREDENTIALS) {
        answer_credentials(reply);
    } else if (fabs(request->signed_at - clock_true_wall()) > TOLERATED_SKEW) {
        request_refuse(request, reply, 403, "SignatureDoesNotMatch", "Signature expired");
        promises_note_fault(!request->is_write);
    } else if (request->token_expiry < clock_true_wall()) {
        request_refuse(request, reply, 403, "ExpiredToken", "The security token is expired");
        promises_note_fault(!request->is_write);
    } else if (request->is_write) {
        answer_write(request, reply, exchange->fault == FAULT_PARTLY_APPLIED);
    } else {
        answer_read(request, reply);
    }
}

static void answer(struct exchange *exchange)
{
    static const char *const wrong_bodies[] = {"", "{}", "<html><body>Sign in</body></html>"};
    const struct request *request = &exchange->request;
    struct http_reply *reply = &exchange->reply;
    if (request->is_write && exchange->fault && exchange->fault != FAULT_DENIED && exchange->fault != FAULT_THROTTLING)
        note_failed_write(request);
    switch (exchange->fault) {
    case FAULT_RESET:
    case FAULT_HANG:
        break;
    case FAULT_THROTTLING:
        request_refuse(request, reply, 400, "Throttling", "Rate exceeded");
        break;
    case FAULT_PARTLY_APPLIED:
        carry_out(exchange);
        __attribute__((fallthrough));
    case FAULT_SERVER_ERROR:
        request_refuse(request, reply, 500, "InternalFailure", "Try again");
        break;
    case FAULT_CUT_OFF:
        carry_out(exchange);
        reply->body.data[reply->body.len = pick((unsigned)reply->body.len)] = '\0';
        break;
    case FAULT_WRONG_BODY:
        buf_puts(&reply->body, wrong_bodies[pick(COUNT_OF(wrong_bodies))]);
        break;
    case FAULT_EXPIRED:
        request_refuse(request, reply, 403, "ExpiredToken", "The security token is expired");
        break;
    case FAULT_DENIED:
        request_refuse(request, reply, 403, "AccessDenied", "Not authorized");
        break;
    case FAULT_REFUSED_KEY:
        request_refuse(request, reply, 400, "ValidationError", "That key is not allowed");
        break;
    default:
        carry_out(exchange);
    }
}

static double travel_time(const struct exchange *exchange)
{
    double left = exchange->deadline - clock_now();
    if (exchange->arrived && exchange->fault == FAULT_HANG)
        return left;
    return exchange->arrived && exchange->fault == FAULT_SLOW ? between(0, left) : between(0.005, 0.1);
}

static void cancel(struct transfer *transfer)
{
    struct exchange *exchange = (struct exchange *)transfer;
    ((struct link *)transfer->transport)->writes_in_flight[exchange->request.dialect] -= exchange->request.is_write;
    exchange->done = NULL;
}

static void deliver(struct exchange *exchange)
{
    static const struct error timeout = {.kind = ERROR_TRANSIENT, .code = "Timeout", .message = "timed out"};
    static const struct error reset = {.kind = ERROR_TRANSIENT, .code = "Network", .message = "connection reset"};
    bool is_reset = exchange->fault == FAULT_RESET || exchange->fault == FAULT_LOST_REPLY;
    const struct error *error = is_reset ? &reset : exchange->fault == FAULT_HANG ? &timeout : NULL;
    transfer_done_fn *done = exchange->done;
    cancel(&exchange->base);
    done(exchange->context, error ? NULL : &exchange->reply, error);
}

static void on_timer(void *context)
{
    struct exchange *exchange = context;
    if (exchange->fault)
        promises_note_fault(!exchange->request.is_write);
    if (!exchange->arrived) {
        exchange->arrived = true;
        answer(exchange);
        char date[40];
        strftime(date, sizeof date, "%a, %d %b %Y %T GMT", gmtime(&(time_t){(time_t)clock_true_wall()}));
        http_header_add(&exchange->reply.headers, "Date", date);
        loop_timer_start(exchange->timer, travel_time(exchange));
        return;
    }
    if (exchange->done)
        deliver(exchange);
    loop_timer_free(exchange->timer);
    request_done(&exchange->request);
    http_reply_done(&exchange->reply);
    free(exchange);
}

/*
 * Promise 5. Calls that have had their turn and then wait for credentials leave together, so the bucket has room for
 * those as well as the burst.
 */
static void check_limits(struct link *link, const struct request *request)
{
    if (request->is_write && ++link->writes_in_flight[request->dialect] > 1)
        broken("limit: two writes to one service in flight");
    if (request->dialect != DIALECT_AUTOSCALING)
        return;
    link->tokens = fmin(3 * AUTOSCALING_RATE, link->tokens + (clock_now() - link->refilled_at) * AUTOSCALING_RATE);
    link->refilled_at = clock_now();
    if (--link->tokens < 0)
        broken("limit: Auto Scaling's rate was passed");
}

static struct transfer *start(struct transport *transport, const struct http_request *http, transfer_done_fn *done,
                              void *context)
{
    struct link *link = (struct link *)transport;
    struct exchange *exchange = NEW(struct exchange);
    *exchange = (struct exchange){.base = {transport},
                                  .timer = loop_timer_new(&virtual_loop, on_timer, exchange),
                                  .request.process = link->process,
                                  .reply.status = 200,
                                  .deadline = clock_now() + http->timeout,
                                  .done = done,
                                  .context = context};
    const struct request *request = &exchange->request;
    request_parse(&exchange->request, http);
    exchange->fault = choose_fault(request);
    if (exchange->fault)
        promises_note_fault(!exchange->request.is_write);
    measures.requests++;
    measures.writes += request->is_write;
    trace("process %u sends %s%s%s%s", link->process, http->body ? request_get(request, "Action") : request->path,
          request_get(request, "AutoScalingGroupNames.member.1") ? " by name" : "", exchange->fault ? ", fault: " : "",
          exchange->fault ? fault_names[exchange->fault] : "");
    check_limits(link, request);
    loop_timer_start(exchange->timer, travel_time(exchange));
    return &exchange->base;
}

void link_open(struct link *link, unsigned process)
{
    *link = (struct link){.transport = {start, cancel}, .process = process};
}
