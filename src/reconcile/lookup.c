#include "ekstagd/reconcile/lookup.h"

void lookup_init(struct lookup *lookup, struct route_common *common, timer_fn *retry, void *context)
{
    *lookup = (struct lookup){.common = common, .timer = loop_timer_new(common->targets.loop, retry, context)};
}

void lookup_fail(struct lookup *lookup, struct finding place, const char *subject, const struct error *error,
                 double wait)
{
    const struct common *common = &lookup->common->targets;
    const struct timing timing = {loop_now(common->loop), common->config->interval, common->config->refresh,
                                  common->options.once};
    finding_visit_error(conditions_visit, &lookup->conditions, place, subject, error);
    conditions_close_round(&lookup->conditions, timing.now, &common->options);

    CLEANUP(failure_release) struct failure *failure = failure_new(error, loop_random(common->loop));
    backoff_note(&lookup->backoff, &timing, failure, timing.refresh);
    if (!timing.once)
        loop_timer_start(lookup->timer, wait > 0 ? wait : lookup->backoff.retry_at - timing.now);
}

bool lookup_is_hopeless(const struct lookup *lookup, const struct error *error)
{
    const struct reconciler_options *options = &lookup->common->targets.options;
    if (!error || error->kind != ERROR_LOCAL || lookup->common->reconfigured || !options->unusable)
        return false;
    options->unusable(options->context, error);
    return true;
}

void lookup_clear(struct lookup *lookup)
{
    backoff_clear(&lookup->backoff);
    conditions_end(&lookup->conditions);
}

void lookup_findings(const struct lookup *lookup, finding_fn *visit, void *context)
{
    VEC_EACH (condition, &lookup->conditions)
        visit(context, condition->finding);
}

void lookup_done(struct lookup *lookup)
{
    loop_timer_free(lookup->timer);
    backoff_clear(&lookup->backoff);
    conditions_done(&lookup->conditions);
}
