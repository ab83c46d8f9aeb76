#include "ekstagd/aws/credentials/provider.h"

void provider_fetch(struct provider *provider, provider_done_fn *report, void *context)
{
    provider->report = report;
    provider->report_context = context;
    provider->fetch(provider);
}

void provider_finish(struct provider *provider, struct credentials *credentials, const struct error *error)
{
    provider->report(provider->report_context, provider->name, credentials, error);
}

void provider_free(struct provider *provider)
{
    if (!provider)
        return;
    if (provider->done)
        provider->done(provider);
    free(provider->name);
    free(provider);
}
