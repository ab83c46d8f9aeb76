#include "ekstagd/aws/credentials/caller.h"

#include <limits.h>

/* STS allows an account 600 requests a second, for all of its workloads. */
#define RATE 100

struct caller *caller_new(struct aws_context *context, struct provider *provider)
{
    struct caller *caller = NEW(struct caller);
    caller->credentials = credential_cache_new(context, provider);
    channel_init(&caller->sts, context, caller->credentials);
    /* A role has one fetch at a time. Any lower limit could be used up by roles that hang. */
    limiter_configure(caller->sts.limiter, RATE, UINT_MAX);
    return caller;
}

void caller_free(struct caller *caller)
{
    if (!caller)
        return;
    channel_done(&caller->sts);
    credential_cache_free(caller->credentials);
    free(caller);
}
