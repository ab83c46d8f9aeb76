#include "ekstagd/aws/client.h"

#include "ekstagd/aws/channel.h"
#include "ekstagd/base/text.h"

/* Many API servers cannot be reached from here, so little is spent on finding that out. */
#define CLUSTER_ATTEMPTS 2
#define CLUSTER_TIMEOUT 20.0

struct aws_client {
    struct aws_session *session;
    char *region;
    struct aws_limits limits;
    struct channel *channels[SERVICE_COUNT];
    struct aws_stats stats;
};

static double rate_of(const struct aws_client *client, enum aws_service service)
{
    return client->limits.rates[service] > 0 ? client->limits.rates[service] : aws_service(service)->rate;
}

bool aws_client_check(const struct aws_client *client, enum aws_service service, struct error *error)
{
    CLEANUP(endpoint_done) struct endpoint endpoint = {0};
    return aws_settings_endpoint(&aws_session_context(client->session)->settings, service, client->region, &endpoint,
                                 error);
}

/* The caller's own account must have enabled it, which it need not have done for a target's region. */
static void choose_sts_region(struct aws_context *context, const char *region)
{
    const char *home = context->settings.region;
    if (home && region_is_valid(home) && str_eq(region_partition(home), region_partition(region)))
        str_replace(&context->sts_region, home);
    else if (!context->sts_region || (region_is_opt_in(context->sts_region) && !region_is_opt_in(region)))
        str_replace(&context->sts_region, region);
    if (!context->default_on_region && !region_is_opt_in(region))
        context->default_on_region = xstrdup(region);

    /* An opt-in region refuses the tokens of the global host, which region_for_roles might lead to. */
    context->settings.global_sts &= !region_is_opt_in(context->sts_region);
}

struct aws_client *aws_client_new(struct aws_session *session, const char *region, const struct aws_limits *limits,
                                  struct error *error)
{
    struct aws_client *client = NEW(struct aws_client);
    *client = (struct aws_client){.session = session, .region = xstrdup(region), .limits = *limits};
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++)
        if (!aws_service(service)->is_optional && !aws_client_check(client, service, error)) {
            aws_client_free(client);
            return NULL;
        }
    choose_sts_region(aws_session_context(session), region);
    return client;
}

void aws_client_set_limits(struct aws_client *client, const struct aws_limits *limits)
{
    client->limits = *limits;
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++) {
        struct channel *channel = client->channels[service];
        if (!channel)
            continue;
        limiter_configure(channel->limiter, rate_of(client, service), limits->reads_in_flight);
        limiter_save_burst(channel->limiter, limits->saves_burst);
        channel->attempts = limits->attempts;
    }
}

const struct aws_session *aws_client_session(const struct aws_client *client)
{
    return client->session;
}

const struct aws_stats *aws_client_stats(const struct aws_client *client)
{
    return &client->stats;
}

static struct channel *open_channel(struct aws_client *client, enum aws_service service)
{
    struct aws_context *context = aws_session_context(client->session);
    struct channel *channel = NEW(struct channel);
    *channel = (struct channel){
        .context = context,
        .limiter = limiter_new(context->loop, rate_of(client, service), client->limits.reads_in_flight),
        .credentials = aws_service(service)->signing_name ? aws_session_credentials(client->session) : NULL,
        .stats = &client->stats,
        .attempts = client->limits.attempts,
        .timeout = CHANNEL_TIMEOUT,
        .time_limit = CHANNEL_TIME_LIMIT,
        .reply_limit = aws_service(service)->protocol->reply_limit,
    };
    limiter_save_burst(channel->limiter, client->limits.saves_burst);
    struct error error;
    if (!channel_resolve(channel, service, client->region, &error))
        error_store(&channel->unusable, &error);
    return channel;
}

struct channel *aws_client_channel(struct aws_client *client, enum aws_service service)
{
    if (!client->channels[service])
        client->channels[service] = open_channel(client, service);
    return client->channels[service];
}

void aws_client_open_cluster(struct aws_client *client, const char *cluster, struct channel *channel)
{
    struct aws_context *context = aws_session_context(client->session);
    *channel = (struct channel){.context = context,
                                .limiter = limiter_new(context->loop, CLUSTER_RATE, 1),
                                .credentials = aws_session_credentials(client->session),
                                .stats = &client->stats,
                                .cluster = cluster,
                                .attempts = CLUSTER_ATTEMPTS,
                                .timeout = CLUSTER_TIMEOUT,
                                .time_limit = CHANNEL_TIMEOUT,
                                .reply_limit = aws_service(SERVICE_KUBERNETES)->protocol->reply_limit};
}

struct pager *aws_client_start(struct aws_client *client, const struct aws_operation *operation, const void *arguments,
                               enum aws_priority priority, pager_done_fn *done, void *context)
{
    return pager_start(aws_client_channel(client, operation->service), operation, arguments, priority, done, context);
}

void aws_client_free(struct aws_client *client)
{
    if (!client)
        return;
    for (size_t i = 0; i < SERVICE_COUNT; i++) {
        if (client->channels[i])
            channel_done(client->channels[i]);
        free(client->channels[i]);
    }
    VEC_FREE(&client->stats.requests);
    free(client->region);
    free(client);
}
