#include "ekstagd/aws/credentials/caller.h"
#include "ekstagd/aws/credentials/remote.h"
#include "ekstagd/aws/credentials/sources.h"
#include "ekstagd/aws/pager.h"

struct assume_role {
    struct provider base;
    struct caller *caller;
    bool owns_caller;
    struct sts_role role;
    struct pager *pager;
};

static void on_assumed(void *context, void *credentials, const struct error *error)
{
    struct assume_role *provider = context;
    provider->pager = NULL;
    provider_finish(&provider->base, credentials, error);
}

static void fetch(struct provider *base)
{
    struct assume_role *provider = (struct assume_role *)base;
    struct channel *sts = &provider->caller->sts;
    const struct aws_context *context = sts->context;
    const char *region =
        region_for_roles(context->sts_region, context->default_on_region, context->settings.endpoints[SERVICE_STS].url);
    struct error error;
    if (channel_resolve(sts, SERVICE_STS, region, &error))
        provider->pager = pager_start(sts, &sts_assume_role, &provider->role, AWS_URGENT, on_assumed, provider);
    else
        provider_finish(base, NULL, &error);
}

static void done(struct provider *base)
{
    struct assume_role *provider = (struct assume_role *)base;
    pager_cancel(provider->pager);
    if (provider->owns_caller)
        caller_free(provider->caller);
    role_done(&provider->role);
}

struct provider *role_provider_new(struct caller *caller, const struct sts_role *role)
{
    struct assume_role *provider = NEW(struct assume_role);
    *provider = (struct assume_role){
        .base = {fetch, done, .name = xasprintf("the role %s", role->arn)}, .caller = caller, .role = role_copy(role)};
    return &provider->base;
}

struct provider *assume_role_provider_new(struct aws_context *context, struct provider *source,
                                          const struct sts_role *role)
{
    struct provider *provider = role_provider_new(caller_new(context, source), role);
    ((struct assume_role *)provider)->owns_caller = true;
    return provider;
}
