#include "ekstagd/aws/credentials/cache.h"

#include "ekstagd/base/log.h"

#include <math.h>

#define REFRESH_AHEAD 300.0
#define LAST_MOMENTS 10.0 /* a request signed this late might arrive too late */
#define NEW_FOR 300.0
#define SHORTEST_PAUSE 1.0
#define LONGEST_PAUSE 16.0

struct credential_cache {
    struct aws_context *context;
    struct provider *provider;
    struct timer *timer;
    TAILQ_HEAD(, credential_waiter) waiters;
    struct credentials credentials;
    struct error *failure; /* of the last fetch */
    double fetched_at, next_fetch_at, pause;
    unsigned generation;
    bool fetching, accepted;
};

static void tell_waiters(struct credential_cache *cache)
{
    for (struct credential_waiter *waiter; (waiter = TAILQ_FIRST(&cache->waiters));) {
        credential_cache_stop_waiting(waiter);
        waiter->ready(waiter->context, cache->failure ? NULL : &cache->credentials, cache->failure);
    }
}

static void note_failure(struct credential_cache *cache, const char *source, const struct error *cause)
{
    struct error error;
    error_set_coded(&error, ERROR_CREDENTIALS, cause->code[0] ? cause->code : "NoCredentials",
                    "no credentials from %s: %s", source, cause->message);
    cache->pause = cache->failure ? fmin(2 * cache->pause, LONGEST_PAUSE) : SHORTEST_PAUSE;
    error_store(&cache->failure, &error);
    log_message(LEVEL_DEBUG, "credentials.failed", "%s", error.message);
}

static void on_fetched(void *context, const char *source, struct credentials *credentials, const struct error *error)
{
    struct credential_cache *cache = context;
    double now = loop_now(cache->context->loop);
    if (credentials) {
        credentials_done(&cache->credentials);
        cache->credentials = TAKE(*credentials);
        cache->generation++;
        cache->accepted = true;
        cache->fetched_at = now;
        cache->pause = SHORTEST_PAUSE;
        error_store(&cache->failure, NULL);
        log_message(LEVEL_DEBUG, "credentials.fetched", "credentials from %s", source);
    } else {
        note_failure(cache, source, error);
    }
    cache->fetching = false;
    cache->next_fetch_at = now + cache->pause;
    tell_waiters(cache);
}

static void on_timer(void *context)
{
    struct credential_cache *cache = context;
    if (cache->failure && loop_now(cache->context->loop) < cache->next_fetch_at) {
        tell_waiters(cache);
        return;
    }
    cache->fetching = true;
    provider_fetch(cache->provider, on_fetched, cache);
}

struct credential_cache *credential_cache_new(struct aws_context *context, struct provider *provider)
{
    struct credential_cache *cache = NEW(struct credential_cache);
    cache->context = context;
    cache->provider = provider;
    cache->timer = loop_timer_new(context->loop, on_timer, cache);
    TAILQ_INIT(&cache->waiters);
    return cache;
}

void credential_cache_free(struct credential_cache *cache)
{
    if (!cache)
        return;
    provider_free(cache->provider);
    loop_timer_free(cache->timer);
    credentials_done(&cache->credentials);
    free(cache->failure);
    free(cache);
}

const struct credentials *credential_cache_get(struct credential_cache *cache)
{
    if (!cache->accepted)
        return NULL;
    if (cache->credentials.expiry == 0)
        return &cache->credentials;

    /* The margins grow with age, so that credentials which live only seconds still get used. */
    double now = loop_now(cache->context->loop), age = now - cache->fetched_at;
    double left = cache->credentials.expiry - aws_time(cache->context);
    if (left < fmin(REFRESH_AHEAD, age) && !cache->fetching && now >= cache->next_fetch_at)
        loop_timer_start(cache->timer, 0);
    /* What has only just come is tried even if it seems expired: it may be our clock that is wrong. */
    return left > fmin(LAST_MOMENTS, age / 3) || age < SHORTEST_PAUSE ? &cache->credentials : NULL;
}

void credential_cache_wait(struct credential_cache *cache, struct credential_waiter *waiter)
{
    waiter->cache = cache;
    TAILQ_INSERT_TAIL(&cache->waiters, waiter, link);
    if (!cache->fetching)
        loop_timer_start(cache->timer, cache->failure ? 0 : cache->next_fetch_at - loop_now(cache->context->loop));
}

void credential_cache_stop_waiting(struct credential_waiter *waiter)
{
    struct credential_cache *cache = TAKE(waiter->cache);
    if (cache)
        TAILQ_REMOVE(&cache->waiters, waiter, link);
}

const struct error *credential_cache_failure(const struct credential_cache *cache)
{
    return cache->failure;
}

unsigned credential_cache_generation(const struct credential_cache *cache)
{
    return cache->generation;
}

bool credential_cache_is_new(const struct credential_cache *cache)
{
    return cache->credentials.expiry != 0 && loop_now(cache->context->loop) - cache->fetched_at < NEW_FOR;
}

bool credential_cache_reject(struct credential_cache *cache, unsigned generation)
{
    if (cache->provider->constant)
        return false;
    if (generation == cache->generation)
        cache->accepted = false;
    return true;
}
