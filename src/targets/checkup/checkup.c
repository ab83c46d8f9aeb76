#include "ekstagd/targets/checkup/checkup.h"

#include "ekstagd/aws/endpoint.h"
#include "ekstagd/aws/services/sqs.h"
#include "ekstagd/base/text.h"
#include "ekstagd/iam/policy.h"
#include "ekstagd/targets/checkup/assumptions.h"
#include "ekstagd/targets/checkup/billing.h"
#include "ekstagd/targets/checkup/reads.h"
#include "ekstagd/targets/checkup/settings.h"
#include "ekstagd/targets/checkup/spare_reads.h"
#include "ekstagd/targets/checkup/writes.h"
#include "ekstagd/targets/wakeups.h"

static const struct iam_options printed = {.partition_of = region_partition};

struct checkup {
    const struct connections *connections;
    const struct config *config;
    struct checks *checks;

    VEC(struct lane) lanes; /* it never grows once they have started */
    size_t running;
    struct queue_caller queue;
    struct aws_client *billing_client;

    struct timer *timer;
    void (*ended)(void *context);
    void *context;
};

struct peek {
    struct probe probe;
    struct sqs_poll poll;
    struct finding place;
};

/* TagSession is part of assuming a role. */
static void add_unused(struct checks *checks, const char *action)
{
    if (str_eq(action, "sts:TagSession") || checks_have(checks, 0, action))
        return;
    if (str_eq(action, "sqs:DeleteMessage"))
        checks_add(checks, &(struct finding){0}, action, CHECK_UNPROVEN, "The daemon logs sync.failed if it is denied.",
                   "This service has no dry run.");
    else
        checks_add(checks, &(struct finding){0}, action, CHECK_UNPROVEN,
                   "Grant it all the same, as \"ekstagd iam-policy\" does.",
                   "The file can need it, and nothing has called for it now.");
}

static void finish(void *context)
{
    const struct checkup *checkup = context;
    checkup_add_untried_writes(checkup->config, checkup->checks);
    CLEANUP(iam_identities_done) struct iam_identities identities = {0};
    iam_build(checkup->config, &printed, &identities);
    VEC_EACH (identity, &identities)
        VEC_EACH (statement, &identity->statements)
            VEC_EACH (action, &statement->actions)
                add_unused(checkup->checks, *action);
    checks_sort(checkup->checks);
    checkup->ended(checkup->context);
}

static void on_lane_ended(void *context)
{
    struct checkup *checkup = context;
    if (--checkup->running == 0)
        loop_timer_start(checkup->timer, 0);
}

/* Valid until the next is added. */
static struct lane *add_lane(struct checkup *checkup)
{
    struct lane *lane = VEC_PUSH(&checkup->lanes);
    *lane = (struct lane){checkup->checks, on_lane_ended, .context = checkup};
    return lane;
}

static bool judge_peek(const struct probe *probe, UNUSED void *result, const struct error *error, struct checks *checks)
{
    const struct peek *peek = (const struct peek *)probe;
    if (error) {
        const struct finding failure = finding_of_error(peek->place, "read the queue", error);
        checkup_add_failure(checks, &failure, NULL);
    } else {
        checks_add(checks, &peek->place, "sqs:ReceiveMessage", CHECK_OK, NULL, "The queue can be read.");
    }
    return true;
}

static void check_queue(struct checkup *checkup)
{
    const struct queue_url *url = &checkup->config->queue;
    struct error error;
    bool is_open = queue_caller_open(&checkup->queue, checkup->connections->common, &error);
    const struct finding place = {
        .fields = {
            [FIELD_ACCOUNT] = url->account, [FIELD_REGION] = checkup->queue.region, [FIELD_RESOURCE] = url->text}};
    if (!is_open) {
        const struct finding failure = finding_of_error(place, "read the queue", &error);
        checkup_add_failure(checkup->checks, &failure, NULL);
        return;
    }
    struct peek *peek = NEW(struct peek);
    *peek = (struct peek){{checkup->queue.client, &sqs_receive_message, &peek->poll, .judge = judge_peek},
                          {url->text, .peeks = true},
                          place};
    struct lane *lane = add_lane(checkup);
    *VEC_PUSH(&lane->probes) = &peek->probe;
}

/* A connection's role is in a member account, so its caller asks. */
static void check_billing(struct checkup *checkup)
{
    VEC_EACH (item, checkup->connections) {
        const struct connection *connection = *item;
        const struct identity *caller =
            connection->identity->source ? connection->identity->source : connection->identity;
        struct error ignored;
        if (connection->target)
            checkup->billing_client =
                aws_client_new(caller->session, connection->region,
                               &(struct aws_limits){.reads_in_flight = 1, .attempts = 1}, &ignored);
        if (checkup->billing_client) {
            checkup_billing(checkup->connections, checkup->billing_client, connection->region, add_lane(checkup));
            return;
        }
    }
}

/* What the printed policy has for this connection's clusters. */
static void grant_work(const struct config *config, const struct connection *connection, struct statements *grants)
{
    struct iam_scope scope = {config, &printed, &(struct strvec){0}, .account = "*"};
    VEC_EACH (target, &connection->scope) {
        VEC_EACH (pattern, &(*target)->clusters) {
            scope.clusters = *pattern;
            iam_grant(&scope, grants);
        }
    }
}

static void check_connection(struct checkup *checkup, const struct connection *connection, struct strvec *named)
{
    /* One identity in many regions is named once. */
    AUTO_FREE char *serial = xasprintf("%lu", connection->identity->serial);
    struct lane *lane = add_lane(checkup);
    checkup_reads_of_connection(connection, checkup->checks, strvec_has_sorted(named, serial) ? NULL : lane);
    bool is_first = lane->probes.len > 0 && strvec_add_sorted(named, serial);
    if (!connection->target)
        return;
    CLEANUP(statements_done) struct statements grants = {0};
    grant_work(checkup->config, connection, &grants);
    if (!inventory_is_dormant(&connection->target->inventory))
        checkup_try_reads(connection, &grants, lane);
    checkup_settings(connection, is_first, checkup->checks, lane);
    checkup_assumptions(connection, checkup->checks, lane);
    checkup_try_writes(connection, &grants, lane);
}

struct checkup *checkup_start(const struct connections *connections, struct checks *checks,
                              void (*ended)(void *context), void *context)
{
    const struct common *common = &connections->common->targets;
    struct checkup *checkup = NEW(struct checkup);
    *checkup = (struct checkup){connections,    common->config,
                                checks,         .timer = loop_timer_new(common->loop, finish, checkup),
                                .ended = ended, .context = context};

    CLEANUP(strvec_done) struct strvec named = {0};
    VEC_EACH (discovery, &connections->discoveries)
        checkup_reads_of_discovery(*discovery, checks, add_lane(checkup));
    VEC_EACH (connection, connections)
        check_connection(checkup, *connection, &named);
    if (common->config->queue.text)
        check_queue(checkup);
    check_billing(checkup);

    checkup->running = 1;
    VEC_EACH (lane, &checkup->lanes)
        checkup->running += lane_start(lane);
    on_lane_ended(checkup);
    return checkup;
}

void checkup_free(struct checkup *checkup)
{
    if (!checkup)
        return;
    VEC_EACH (lane, &checkup->lanes)
        lane_done(lane);
    VEC_FREE(&checkup->lanes);
    aws_client_free(checkup->billing_client);
    queue_caller_close(&checkup->queue, checkup->connections->common);
    loop_timer_free(checkup->timer);
    free(checkup);
}
