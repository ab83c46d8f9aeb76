#include "ekstagd/aws/credentials/remote.h"
#include "ekstagd/aws/credentials/sources.h"

struct assume_role {
    struct remote_provider remote;
    struct credential_cache *source;
    struct sts_role role;
};

static void fetch(struct provider *base)
{
    struct assume_role *provider = (struct assume_role *)base;
    remote_provider_fetch(&provider->remote, &sts_assume_role, &provider->role);
}

static void done(struct provider *base)
{
    struct assume_role *provider = (struct assume_role *)base;
    remote_provider_done(&provider->remote);
    credential_cache_free(provider->source);
    role_done(&provider->role);
}

struct provider *assume_role_provider_new(struct aws_context *context, struct provider *source,
                                          const struct sts_role *role)
{
    struct assume_role *provider = NEW(struct assume_role);
    provider->remote.base = (struct provider){fetch, done, .name = xasprintf("the role %s", role->arn)};
    provider->source = credential_cache_new(context, source);
    provider->role = role_copy(role);
    channel_init(&provider->remote.channel, context, provider->source);
    return &provider->remote.base;
}
