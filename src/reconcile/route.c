#include "ekstagd/reconcile/route.h"

#include "ekstagd/aws/sts.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/arn.h"

#include <sys/param.h>

/* A single pass is after the clock; a daemon is after its memory, of which each TLS connection takes its share. */
#define READS_IN_FLIGHT_ONCE 48U
#define READS_IN_FLIGHT 16U
#define ATTEMPTS 4U

/* Many routes share this out, to stay within 1,024 descriptors. In one pool, a hung one would take all. */
#define READS_IN_FLIGHT_IN_ALL 256U
#define FEWEST_READS_IN_FLIGHT 2U

static unsigned reads_in_flight(const struct route_common *common)
{
    size_t most = common->targets.options.once ? READS_IN_FLIGHT_ONCE : READS_IN_FLIGHT;
    size_t share = READS_IN_FLIGHT_IN_ALL / MAX(common->routes, 1);
    return (unsigned)MIN(MAX(share, FEWEST_READS_IN_FLIGHT), most);
}

static struct aws_limits limits_of(const struct route_common *common)
{
    return (struct aws_limits){.rates = {[SERVICE_EKS] = common->targets.config->eks_rate,
                                         [SERVICE_AUTOSCALING] = common->targets.config->autoscaling_rate,
                                         [SERVICE_EC2] = common->targets.config->ec2_rate},
                               .reads_in_flight = reads_in_flight(common),
                               .attempts = ATTEMPTS};
}

static bool connect_to(struct route *route, const char *region, struct error *error)
{
    struct aws_limits limits = limits_of(route->common);
    str_replace(&route->region, region);
    route->client = aws_client_new(route->session, region, &limits, error);
    return route->client != NULL;
}

void route_findings(const struct route *route, finding_fn *visit, void *context)
{
    if (!backoff_error(&route->backoff))
        return;
    struct finding place = {.fields = {[FIELD_ACCOUNT] = route->account, [FIELD_REGION] = route->region}};
    AUTO_FREE char *detail =
        xasprintf("%s%s%s%s", route->profile ? "profile " : "", route->profile ? route->profile : "",
                  route->profile ? ": " : "", backoff_error(&route->backoff)->message);
    struct finding finding =
        finding_of_error(place, route->client ? "find the account" : "find the region", backoff_error(&route->backoff));
    finding.detail = detail;
    visit(context, &finding);
}

static void log_conditions(struct route *route)
{
    const struct common *common = &route->common->targets;
    route_findings(route, conditions_visit, &route->conditions);
    conditions_close_round(&route->conditions, loop_now(common->loop), &common->options);
}

static void back_off(struct route *route, const struct error *error)
{
    const struct common *common = &route->common->targets;
    const struct timing timing = {loop_now(common->loop), common->config->interval, common->config->refresh,
                                  common->options.once};
    CLEANUP(failure_release) struct failure *failure = failure_new(error, loop_random(common->loop));
    backoff_note(&route->backoff, &timing, failure, timing.refresh);
    if (!timing.once)
        loop_timer_start(route->retry_timer, route->backoff.retry_at - timing.now);
}

static void conclude(struct route *route, const struct error *error)
{
    const struct common *common = &route->common->targets;
    if (error && error->kind == ERROR_LOCAL && !route->client && !route->common->reconfigured &&
        common->options.unusable) {
        common->options.unusable(common->options.context, error);
        return;
    }
    if (error)
        back_off(route, error);
    else
        backoff_clear(&route->backoff);
    log_conditions(route);

    if (!error) {
        route_advance(route);
        route->common->located(common->context);
    }
    common->went_idle(common->context);
}

static void on_region(void *context, const char *region, const struct error *error)
{
    struct route *route = context;
    struct error unusable;
    route->searching = false;
    conclude(route, region && !connect_to(route, region, &unusable) ? &unusable : error);
}

static void on_identity(void *context, void *result, const struct error *error)
{
    struct route *route = context;
    route->pager = NULL;
    if (result)
        route->account = TAKE(((struct sts_identity *)result)->account);
    conclude(route, error);
}

void route_advance(struct route *route)
{
    struct aws_limits limits = limits_of(route->common);
    if (route->client)
        aws_client_set_limits(route->client, &limits);
    if (route->searching || route->pager)
        return;

    if (!route->client) {
        route->searching = true;
        aws_session_find_region(route->session, on_region, route);
    } else if (route->must_identify && !route->account) {
        route->pager = aws_client_start(route->client, &sts_get_caller_identity, NULL, AWS_URGENT, on_identity, route);
    } else if (backoff_error(&route->backoff)) {
        backoff_clear(&route->backoff);
        log_conditions(route);
    }
}

static void on_retry(void *context)
{
    route_advance(context);
}

struct route *route_new(struct route_common *common, const struct target_config *config, const char *region,
                        struct error *error)
{
    struct route *route = NEW(struct route);
    route->common = common;
    route->serial = ++common->last_serial;
    route->profile = xstrdup(config->profile);
    route->role_arn = xstrdup(config->role_arn);
    route->external_id = xstrdup(config->external_id);
    route->named_region = xstrdup(region);
    route->account = arn_account(config->role_arn);
    route->retry_timer = loop_timer_new(common->targets.loop, on_retry, route);

    const struct aws_identity identity = {config->profile, config->role_arn, config->external_id};
    route->session = aws_session_new(common->targets.loop, common->targets.transport, &identity, error);
    if (!route->session || (region && !connect_to(route, region, error))) {
        route_free(route);
        return NULL;
    }
    return route;
}

void route_free(struct route *route)
{
    target_free(route->target);
    pager_cancel(route->pager);
    aws_client_free(route->client);
    aws_session_free(route->session);
    loop_timer_free(route->retry_timer);
    backoff_clear(&route->backoff);
    conditions_done(&route->conditions);
    strvec_done(&route->clusters);
    free(route->profile);
    free(route->role_arn);
    free(route->external_id);
    free(route->named_region);
    free(route->region);
    free(route->account);
    free(route);
}

void route_retire(struct route *route)
{
    target_retire(TAKE(route->target));
    conditions_end(&route->conditions);
    route_free(route);
}

bool route_is_for(const struct route *route, const struct target_config *config, const char *region)
{
    return str_eq(route->profile, config->profile) && str_eq(route->role_arn, config->role_arn) &&
           str_eq(route->external_id, config->external_id) && str_eq(route->named_region, region);
}

bool route_same_identity(const struct route *left, const struct route *right)
{
    return str_eq(left->profile, right->profile) && str_eq(left->role_arn, right->role_arn) &&
           str_eq(left->external_id, right->external_id);
}

bool route_is_located(const struct route *route)
{
    return route->client && (route->account || !route->must_identify || route->target);
}

bool route_same_place(const struct route *left, const struct route *right)
{
    return str_eq(left->region, right->region) &&
           (route_same_identity(left, right) || (left->account && str_eq(left->account, right->account)));
}

bool route_is_idle(const struct route *route)
{
    return !route->searching && !route->pager && (!route->target || route->target->finished);
}
