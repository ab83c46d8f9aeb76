#include "ekstagd/aws/client.h"

#include "ekstagd/aws/channel.h"

#define TIMEOUT 30
#define XML_REPLY_LIMIT ((size_t)16 * 1024 * 1024)
#define JSON_REPLY_LIMIT ((size_t)1024 * 1024) /* its tree takes many times the size of its text */
#define STS_RATE 5

struct aws_client {
    struct channel channels[SERVICE_COUNT];
    struct write_gate gate;
    struct aws_stats stats;
};

static double rate_of(const struct aws_limits *limits, enum aws_service service)
{
    const double rates[SERVICE_COUNT] = {[SERVICE_EKS] = limits->eks_rate,
                                         [SERVICE_AUTOSCALING] = limits->autoscaling_rate,
                                         [SERVICE_EC2] = limits->ec2_rate,
                                         [SERVICE_STS] = STS_RATE};
    return rates[service];
}

struct aws_client *aws_client_new(struct aws_session *session, const char *region, const struct aws_limits *limits,
                                  struct error *error)
{
    struct aws_context *context = aws_session_context(session);
    struct aws_client *client = NEW(struct aws_client);
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++) {
        struct channel *channel = &client->channels[service];
        *channel = (struct channel){
            .context = context,
            .limiter = limiter_new(context->loop, &client->gate, rate_of(limits, service), limits->reads_in_flight),
            .credentials = aws_session_credentials(session),
            .stats = &client->stats,
            .attempts = limits->attempts,
            .timeout = TIMEOUT,
            .reply_limit = service == SERVICE_EKS ? JSON_REPLY_LIMIT : XML_REPLY_LIMIT,
        };
        if (!channel_resolve(channel, service, region, error)) {
            aws_client_free(client);
            return NULL;
        }
    }
    if (!context->sts_region)
        context->sts_region = xstrdup(region);
    return client;
}

void aws_client_set_limits(struct aws_client *client, const struct aws_limits *limits)
{
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++) {
        limiter_configure(client->channels[service].limiter, rate_of(limits, service), limits->reads_in_flight);
        client->channels[service].attempts = limits->attempts;
    }
}

const struct aws_stats *aws_client_stats(const struct aws_client *client)
{
    return &client->stats;
}

struct channel *aws_client_channel(struct aws_client *client, enum aws_service service)
{
    return &client->channels[service];
}

void aws_client_free(struct aws_client *client)
{
    if (!client)
        return;
    for (size_t i = 0; i < SERVICE_COUNT; i++)
        channel_done(&client->channels[i]);
    VEC_FREE(&client->stats.requests);
    free(client);
}
