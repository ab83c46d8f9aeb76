/* An identity that may assume roles. All of them share its credentials, and its allowance of requests to STS. */
#pragma once

#include "ekstagd/aws/channel.h"

struct caller {
    struct credential_cache *credentials;
    struct channel sts; /* whoever uses it resolves its endpoint */
};

/* Takes the provider, and borrows the context. */
struct caller *caller_new(struct aws_context *context, struct provider *provider);

/* Its requests must have finished or been cancelled. Takes NULL. */
void caller_free(struct caller *caller);
