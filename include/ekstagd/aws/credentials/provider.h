/* A source of credentials. sources.h makes them. */
#pragma once

#include "ekstagd/aws/credentials/credentials.h"

/* It takes the content of `credentials`; if that is NULL, `error` says why. `source` is a provider's name. */
typedef void provider_done_fn(void *context, const char *source, struct credentials *credentials,
                              const struct error *error);

/* An implementation embeds this as its first member. */
struct provider {
    /* Ends in one call of provider_finish, at once or later. Fetches never overlap. */
    void (*fetch)(struct provider *provider);

    /* Cancels any fetch, and frees what the implementation owns; may be NULL. */
    void (*done)(struct provider *provider);

    char *name;               /* for messages, as in "credentials from <name>"; from the heap */
    bool constant;            /* fetching again cannot give anything new */
    provider_done_fn *report; /* of the fetch under way */
    void *report_context;
};

/* `report` fires once, at once or later, unless the provider is freed first. */
void provider_fetch(struct provider *provider, provider_done_fn *report, void *context);

/* Takes the content of `credentials`; if that is NULL, `error` says why. */
void provider_finish(struct provider *provider, struct credentials *credentials, const struct error *error);

/* Takes NULL. */
void provider_free(struct provider *provider);
