/* A source of credentials. sources.h makes them, and the cache asks them. */
#pragma once

#include "ekstagd/aws/credentials/credentials.h"

struct credential_cache;

/* An implementation embeds this as its first member. */
struct provider {
    /* Ends in one call of provider_finish, at once or later. Fetches never overlap. */
    void (*fetch)(struct provider *provider);

    /* Cancels any fetch, and frees what the implementation owns; may be NULL. */
    void (*done)(struct provider *provider);

    char *name;                     /* for messages, as in "credentials from <name>"; from the heap */
    bool constant;                  /* fetching again cannot give anything new */
    struct credential_cache *cache; /* set by the cache */
};

/* Takes the content of `credentials`; if that is NULL, `error` says why. */
void provider_finish(struct provider *provider, struct credentials *credentials, const struct error *error);

/* Takes NULL. */
void provider_free(struct provider *provider);
