#include "ekstagd/inventory/listing_calls.h"

#include "ekstagd/aws/tag_apis.h"

#include <math.h>

/* For each type and priority, so that a type whose listing hangs leaves slots for the others. */
#define MOST_IN_FLIGHT 3
#define LONGEST_PAUSE 2.5

double listing_calls_next_at(const struct listing_calls *calls, enum aws_priority priority, bool writes_wait)
{
    if (calls->counts[priority] >= MOST_IN_FLIGHT)
        return INFINITY;
    bool pauses = priority != AWS_URGENT && (writes_wait || calls->counts[priority] > 0);
    return pauses ? calls->last_activity + LONGEST_PAUSE : 0;
}

static void call_free(struct listing_call *call)
{
    LIST_REMOVE(call, link);
    call->calls->counts[call->priority]--;
    call->calls->env->reads_in_flight--;
    strvec_done(&call->filter.values);
    free((char *)call->filter.name);
    free(call);
}

static void on_listed(void *context, void *result, const struct error *error)
{
    struct listing_call *call = context;
    struct listing_calls *calls = call->calls;
    if (call->priority != AWS_URGENT)
        calls->last_activity = env_now(calls->env);
    env_note_cause(calls->env, call->queued_at);
    calls->done(calls->context, call, result, error);
    call_free(call);
    env_changed(calls->env);
}

struct listing_call *listing_calls_start(struct listing_calls *calls, const char *filter, struct strvec *values,
                                         enum aws_priority priority)
{
    struct listing_call *call = NEW(struct listing_call);
    *call = (struct listing_call){
        .calls = calls, .filter = {xstrdup(filter), TAKE(*values)}, .priority = priority, .began = env_now(calls->env)};
    strvec_sort(&call->filter.values);
    LIST_INSERT_HEAD(&calls->in_flight, call, link);
    calls->counts[priority]++;
    calls->env->reads_in_flight++;
    if (priority != AWS_URGENT)
        calls->last_activity = call->began;
    call->pager =
        aws_client_start(calls->env->client, tag_api(calls->type)->list, &call->filter, priority, on_listed, call);
    return call;
}

void listing_calls_done(struct listing_calls *calls)
{
    for (struct listing_call *call = LIST_FIRST(&calls->in_flight), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        pager_cancel(call->pager);
        call_free(call);
    }
}
