#include "ekstagd/aws/call.h"

#include "ekstagd/aws/classify.h"
#include "ekstagd/aws/stats.h"
#include "ekstagd/aws/timestamp.h"
#include "ekstagd/base/log.h"

#include <math.h>

/* A write was planned from a read, and grows stale with it. */
#define WRITE_RETRY_WINDOW 2.0
#define WRITE_CREDENTIALS_WAIT 5.0

#define NEGLIGIBLE_SKEW 30.0 /* a Date header is rounded, and late by the reply's travel */
#define FATAL_SKEW 240.0     /* some services refuse a signature from five minutes on */

struct call {
    struct call_plan plan;
    struct loop *loop;
    struct timer *timer;
    struct ticket ticket;
    struct credential_waiter waiter;
    struct transfer *transfer;
    struct error *failure; /* the latest */
    char *session_token;   /* of the attempt in flight, to keep it out of messages */
    double deadline;       /* for sending again */
    double signed_offset;
    unsigned signed_generation, failures;
    bool backing_off, clock_corrected, credentials_renewed;
};

void call_cancel(struct call *call)
{
    if (!call)
        return;
    transport_cancel(call->transfer);
    credential_cache_stop_waiting(&call->waiter);
    limiter_leave(call->plan.channel->limiter, &call->ticket);
    loop_timer_free(call->timer);
    secret_free(call->session_token);
    free(call->failure);
    free(call);
}

static void finish(struct call *call, bool succeeded)
{
    struct call_plan plan = call->plan;
    AUTO_FREE struct error *failure = TAKE(call->failure);
    call_cancel(call);
    plan.done(plan.context, succeeded ? NULL : failure);
}

/* Ends a back-off. At any other time it means that the call has failed. */
static void on_timer(void *context)
{
    struct call *call = context;
    if (!TAKE(call->backing_off)) {
        finish(call, false);
        return;
    }
    limiter_enter(call->plan.channel->limiter, &call->ticket, true);
    if (call->plan.operation->is_write)
        loop_timer_start(call->timer, call->deadline - loop_now(call->loop));
}

static void learn_clock(struct call *call, const struct http_reply *reply)
{
    const char *date = http_header(&reply->headers, "Date");
    double theirs;
    if (call->plan.operation->service >= SERVICE_COUNT || !date || !timestamp_parse_http(date, &theirs))
        return;
    double offset = theirs - loop_wall(call->loop);
    call->plan.channel->context->clock_offset = fabs(offset) > NEGLIGIBLE_SKEW ? offset : 0;
}

/* A wrong clock and stale credentials each earn one more attempt, beyond the allowance. */
static bool mend_signature(struct call *call, enum remedy remedy)
{
    struct channel *channel = call->plan.channel;
    if (!channel->credentials || (remedy != REMEDY_AUTHENTICATE && call->failure->kind != ERROR_DENIED))
        return false;
    if (!call->clock_corrected && fabs(channel->context->clock_offset - call->signed_offset) > FATAL_SKEW) {
        call->clock_corrected = true;
        return true;
    }
    if (remedy != REMEDY_AUTHENTICATE || call->credentials_renewed)
        return false;
    /* The region is the likelier cause, and other regions are using these credentials. */
    if (!channel->has_succeeded && error_is_unknown_key(call->failure) && credential_cache_is_new(channel->credentials))
        return false;
    call->credentials_renewed = true;
    return credential_cache_reject(channel->credentials, call->signed_generation);
}

static bool may_retry(const struct call *call, enum remedy remedy)
{
    bool repeatable = remedy == REMEDY_WAIT || remedy == REMEDY_SLOW_DOWN ||
                      (remedy == REMEDY_RETRY && !call->plan.operation->is_write);
    return repeatable && call->failures < call->plan.channel->attempts;
}

static void retry_or_finish(struct call *call, enum remedy remedy)
{
    bool mended = mend_signature(call, remedy);
    double delay = mended ? 0 : retry_delay(remedy, ++call->failures, loop_random(call->loop));
    if (!(mended || may_retry(call, remedy)) || loop_now(call->loop) + delay >= call->deadline) {
        finish(call, false);
        return;
    }
    log_message(LEVEL_DEBUG, "aws.retry", "%s; again in %.2f s", call->failure->message, delay);
    call->backing_off = true;
    loop_timer_start(call->timer, delay);
}

static void fail_attempt(struct call *call, enum remedy remedy, struct error *error)
{
    struct channel *channel = call->plan.channel;
    redact_error(error, call->session_token);
    for (size_t i = 0; i < COUNT_OF(call->plan.request->secrets); i++)
        redact_error(error, call->plan.request->secrets[i]);
    error->call = (struct failed_call){aws_service_name(call->plan.operation->service), call->plan.operation->action};
    error_store(&call->failure, error);
    if (remedy == REMEDY_SLOW_DOWN)
        limiter_throttled(channel->limiter, &call->ticket);
    if (channel->stats) {
        aws_stats_count(channel->stats, call->plan.operation, error);
        channel->stats->throttles += remedy == REMEDY_SLOW_DOWN;
    }
    retry_or_finish(call, remedy);
}

static void judge_reply(struct call *call, const struct http_reply *reply)
{
    const struct call_plan *plan = &call->plan;
    struct error error;
    learn_clock(call, reply);
    if (reply->status != 200) {
        fail_attempt(call, classify_reply(plan->operation, reply, &error), &error);
    } else if (!plan->accept(plan->context, &reply->body, &error)) {
        error_set_coded(&error, ERROR_TRANSIENT, "InvalidReply", "%s: the reply makes no sense: %s",
                        plan->operation->action, error.message);
        note_request_id(&error, reply);
        fail_attempt(call, REMEDY_RETRY, &error);
    } else {
        plan->channel->has_succeeded = true;
        if (plan->channel->stats)
            aws_stats_count(plan->channel->stats, plan->operation, NULL);
        finish(call, true);
    }
}

static void on_transfer_done(void *context, const struct http_reply *reply, const struct error *cause)
{
    struct call *call = context;
    call->transfer = NULL;
    limiter_leave(call->plan.channel->limiter, &call->ticket);
    if (reply) {
        judge_reply(call, reply);
        return;
    }
    struct error error;
    error_set_coded(&error, ERROR_TRANSIENT, cause->code, "%s at %s: %s%s", call->plan.operation->action,
                    call->plan.channel->endpoint.origin, cause->message,
                    network_advice(call->plan.operation->service, cause));
    fail_attempt(call, cause->kind == ERROR_LOCAL ? REMEDY_NONE : REMEDY_RETRY, &error);
}

static void send_attempt(struct call *call, const struct credentials *credentials)
{
    struct channel *channel = call->plan.channel;
    loop_timer_stop(call->timer);
    if (credentials) {
        secret_free(call->session_token);
        call->session_token = xstrdup(credentials->token);
        call->signed_generation = credential_cache_generation(channel->credentials);
        call->signed_offset = channel->context->clock_offset;
    }
    call->transfer =
        channel_send(channel, call->plan.operation, call->plan.request, credentials, on_transfer_done, call);
}

static void on_credentials(void *context, const struct credentials *credentials, const struct error *cause)
{
    struct call *call = context;
    if (credentials) {
        send_attempt(call, credentials);
        return;
    }
    struct error error;
    error_set_coded(&error, cause->kind, cause->code, "%s: %s", call->plan.operation->action, cause->message);
    error.call.service = aws_service_name(call->plan.operation->service);
    error_store(&call->failure, &error);
    /* Not from here: whoever is told might free the cache. */
    loop_timer_start(call->timer, 0);
}

static void wait_for_credentials(struct call *call)
{
    const struct aws_operation *operation = call->plan.operation;
    credential_cache_wait(call->plan.channel->credentials, &call->waiter);
    /* A write that has failed before is already on the timer. */
    if (!operation->is_write || call->failure)
        return;
    struct error error;
    error_set_coded(&error, ERROR_CREDENTIALS, "Timeout", "%s: not sent, since credentials took over %g s to come",
                    operation->action, WRITE_CREDENTIALS_WAIT);
    error_store(&call->failure, &error);
    loop_timer_start(call->timer, WRITE_CREDENTIALS_WAIT);
}

static void on_granted(void *context)
{
    struct call *call = context;
    struct credential_cache *cache = call->plan.channel->credentials;
    const struct credentials *credentials = cache ? credential_cache_get(cache) : NULL;
    if (cache && !credentials)
        wait_for_credentials(call);
    else
        send_attempt(call, credentials);
}

struct call *call_start(const struct call_plan *plan, struct ticket *turn)
{
    struct loop *loop = plan->channel->context->loop;
    struct call *call = NEW(struct call);
    *call = (struct call){.plan = *plan,
                          .loop = loop,
                          .timer = loop_timer_new(loop, on_timer, call),
                          .ticket = {.priority = plan->priority,
                                     .is_write = plan->operation->is_write,
                                     .granted = on_granted,
                                     .context = call},
                          .waiter = {.ready = on_credentials, .context = call},
                          .deadline = plan->operation->is_write ? loop_now(loop) + WRITE_RETRY_WINDOW : INFINITY,
                          .failures = plan->attempts_spent};
    error_store(&call->failure, plan->channel->unusable);
    if (turn)
        limiter_hand_over(turn, &call->ticket);
    if (call->failure)
        loop_timer_start(call->timer, 0);
    else if (turn)
        on_granted(call);
    else
        limiter_enter(plan->channel->limiter, &call->ticket, false);
    return call;
}
