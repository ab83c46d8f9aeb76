#include "ekstagd/aws/credentials/remote.h"
#include "ekstagd/aws/credentials/sources.h"

struct web_identity {
    struct remote_provider remote;
    struct sts_role role;
    char *token_file, *token;
};

/* The kubelet replaces the token as it ages, so the file is read each time. */
static void fetch(struct provider *base)
{
    struct web_identity *provider = (struct web_identity *)base;
    struct error error;
    if (!token_file_read(&provider->token, provider->token_file, &error)) {
        provider_finish(base, NULL, &error);
        return;
    }
    provider->role.web_identity_token = provider->token;
    remote_provider_fetch(&provider->remote, &sts_assume_role_with_web_identity, &provider->role);
}

static void done(struct provider *base)
{
    struct web_identity *provider = (struct web_identity *)base;
    remote_provider_done(&provider->remote);
    role_done(&provider->role);
    free(provider->token_file);
    secret_free(provider->token);
}

struct provider *web_identity_provider_new(struct aws_context *context, const char *token_file,
                                           const struct sts_role *role)
{
    struct web_identity *provider = NEW(struct web_identity);
    provider->remote.base = (struct provider){fetch, done, .name = xasprintf("web identity for %s", role->arn)};
    provider->role = role_copy(role);
    provider->token_file = xstrdup(token_file);
    channel_init(&provider->remote.channel, context, NULL);
    return &provider->remote.base;
}
