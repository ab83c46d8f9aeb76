/* Keeps one provider's credentials fresh: ahead of expiry, one fetch at a time, and at most one a second. */
#pragma once

#include "ekstagd/aws/context.h"
#include "ekstagd/aws/credentials/provider.h"

#include <sys/queue.h>

/* Its owner sets the first two members, and zeroes the others. */
struct credential_waiter {
    /* Fires from the loop, with one argument NULL. The error is ERROR_CREDENTIALS. It must not free the cache. */
    void (*ready)(void *context, const struct credentials *credentials, const struct error *error);
    void *context;
    struct credential_cache *cache; /* while it waits */
    TAILQ_ENTRY(credential_waiter) link;
};

/* Takes the provider. Nothing is fetched until it is needed. */
struct credential_cache *credential_cache_new(struct aws_context *context, struct provider *provider);

/* Nobody may be waiting. Takes NULL. */
void credential_cache_free(struct credential_cache *cache);

/* Credentials to use at once, or NULL if the caller has to wait. */
const struct credentials *credential_cache_get(struct credential_cache *cache);
void credential_cache_wait(struct credential_cache *cache, struct credential_waiter *waiter);

/* Takes a waiter that is not waiting. */
void credential_cache_stop_waiting(struct credential_waiter *waiter);

/* Why the last fetch failed, or NULL. */
const struct error *credential_cache_failure(const struct credential_cache *cache);

/* Identifies the credentials now held. */
unsigned credential_cache_generation(const struct credential_cache *cache);

/* Whether they are temporary, and were issued in the last few minutes. */
bool credential_cache_is_new(const struct credential_cache *cache);

/* AWS did not accept that generation. Says whether others might be had. */
bool credential_cache_reject(struct credential_cache *cache, unsigned generation);
