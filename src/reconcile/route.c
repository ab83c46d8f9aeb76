#include "ekstagd/reconcile/route.h"

#include "ekstagd/aws/region_search.h"
#include "ekstagd/aws/sts.h"
#include "ekstagd/base/text.h"

#include <stdio.h>
#include <sys/param.h>

/* Each read in flight takes a connection, whose handshake can cost as much CPU as twenty reads, and then memory. */
#define READS_IN_FLIGHT_ONCE 20U
#define READS_IN_FLIGHT 16U
#define ATTEMPTS 4U

/* Many routes share this out, so that a few that hang cannot take all of the transport's connections. */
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
                                         [SERVICE_EC2] = common->targets.config->ec2_rate,
                                         [SERVICE_ELB] = common->targets.config->elb_rate,
                                         [SERVICE_ELB_V2] = common->targets.config->elb_rate,
                                         [SERVICE_LOGS] = common->targets.config->logs_rate},
                               .reads_in_flight = reads_in_flight(common),
                               .attempts = ATTEMPTS,
                               .saves_burst = common->targets.config->queue.text && !common->targets.options.once};
}

static bool connect_to(struct route *route, const char *region, struct error *error)
{
    struct aws_limits limits = limits_of(route->lookup.common);
    str_replace(&route->region, region);
    route->client = aws_client_new(route->identity->session, region, &limits, error);
    return route->client != NULL;
}

void route_set_limits(struct route *route)
{
    struct aws_limits limits = limits_of(route->lookup.common);
    if (route->client)
        aws_client_set_limits(route->client, &limits);
}

static void fail(struct route *route, const struct error *cause)
{
    const struct common *common = &route->lookup.common->targets;
    struct finding place = {.fields = {[FIELD_ACCOUNT] = route->identity->account, [FIELD_REGION] = route->region}};
    struct error error = *cause;
    if (route->identity->profile)
        snprintf(error.message, sizeof error.message, "profile %.80s: %.800s", route->identity->profile,
                 cause->message);
    lookup_fail(&route->lookup, place, route->client ? "find the account" : "find the region", &error, 0);
    common->went_idle(common->context);
}

static void succeed(struct route *route)
{
    const struct route_common *common = route->lookup.common;
    lookup_clear(&route->lookup);
    route_advance(route);
    common->located(common->targets.context);
}

static void on_region(void *context, const char *region, const struct error *error)
{
    struct route *route = context;
    struct error unusable;
    route->search = NULL;
    if (region && connect_to(route, region, &unusable))
        succeed(route);
    else if (!lookup_is_hopeless(&route->lookup, region ? &unusable : error))
        fail(route, region ? &unusable : error);
}

static void on_identity(void *context, void *result, const struct error *error)
{
    struct route *route = context;
    route->pager = NULL;
    if (result && !route->identity->account)
        route->identity->account = TAKE(((struct sts_identity *)result)->account);
    if (route->identity->account)
        succeed(route);
    else
        fail(route, error);
}

static bool lacks_account(const struct route *route)
{
    return route->lookup.common->needs_accounts && !route->identity->account;
}

void route_advance(struct route *route)
{
    if (route->search || route->pager)
        return;
    if (route->target && !route->identity->account && route->lookup.common->rules_need_accounts)
        route->identity->account = xstrdup(route->target->env.account);

    if (!route->client)
        route->search = region_search_start(route->identity->session, on_region, route);
    else if (lacks_account(route))
        route->pager = aws_client_start(route->client, &sts_get_caller_identity, NULL, AWS_URGENT, on_identity, route);
    else
        lookup_clear(&route->lookup);
}

static void on_retry(void *context)
{
    route_advance(context);
}

struct route *route_new(struct route_common *common, struct identity *identity, const char *region, struct error *error)
{
    struct route *route = NEW(struct route);
    *route = (struct route){.serial = ++common->last_serial, .identity = identity, .named_region = xstrdup(region)};
    lookup_init(&route->lookup, common, on_retry, route);
    if (!region || connect_to(route, region, error))
        return route;
    route_free(route);
    return NULL;
}

void route_free(struct route *route)
{
    target_free(route->target);
    region_search_cancel(route->search);
    pager_cancel(route->pager);
    aws_client_free(route->client);
    identity_release(&route->lookup.common->identities, route->identity);
    lookup_done(&route->lookup);
    VEC_FREE(&route->scope);
    free(route->named_region);
    free(route->region);
    free(route);
}

void route_retire(struct route *route)
{
    target_retire(TAKE(route->target));
    lookup_clear(&route->lookup);
    route_free(route);
}

/* One that is at work goes on while it learns its account, unless the rules depend on that. */
bool route_is_located(const struct route *route)
{
    return route->client && (!lacks_account(route) || (route->target && !route->lookup.common->rules_need_accounts));
}

int route_compare_places(const struct route *left, const struct route *right)
{
    const struct identity *a = left->identity, *b = right->identity;
    int order = str_order(a->account, b->account);
    if (order == 0 && !a->account)
        order = (a->serial > b->serial) - (a->serial < b->serial);
    return order ? order : str_order(left->region, right->region);
}

bool route_is_idle(const struct route *route)
{
    return !route->search && !route->pager && (!route->target || route->target->finished);
}
