#include "ekstagd/aws/credentials/remote.h"

#include "ekstagd/aws/pager.h"
#include "ekstagd/io/small_file.h"

#include <ctype.h>

#define TOKEN_LIMIT ((size_t)64 * 1024)

static void on_fetched(void *context, void *result, const struct error *error)
{
    struct remote_provider *provider = context;
    provider->pager = NULL;
    provider_finish(&provider->base, result, error);
}

void remote_provider_fetch(struct remote_provider *provider, const struct aws_operation *operation,
                           const void *arguments)
{
    struct channel *channel = &provider->channel;
    struct error error;
    if (operation->service == SERVICE_STS &&
        !channel_resolve(channel, SERVICE_STS, channel->context->sts_region, &error))
        provider_finish(&provider->base, NULL, &error);
    else
        provider->pager = pager_start(channel, operation, arguments, AWS_URGENT, on_fetched, provider);
}

void remote_provider_done(struct remote_provider *provider)
{
    pager_cancel(provider->pager);
    channel_done(&provider->channel);
}

struct sts_role role_copy(const struct sts_role *role)
{
    return (struct sts_role){.arn = xstrdup(role->arn),
                             .session_name = xstrdup(role->session_name),
                             .external_id = xstrdup(role->external_id),
                             .duration = xstrdup(role->duration)};
}

void role_done(struct sts_role *role)
{
    free((char *)role->arn);
    free((char *)role->session_name);
    free((char *)role->external_id);
    free((char *)role->duration);
}

bool token_file_read(char **token, const char *path, struct error *error)
{
    CLEANUP(buf_done) struct buf text = {0};
    if (!small_file_read(path, TOKEN_LIMIT, &text, error))
        return false;
    while (text.len && isspace((unsigned char)text.data[text.len - 1]))
        text.data[--text.len] = '\0';
    if (!is_header_value(buf_str(&text)))
        return error_set(error, "%s must hold a token, on one line", path);
    secret_free(*token);
    *token = buf_take(&text);
    return true;
}
