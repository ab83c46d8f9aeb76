#include "ekstagd/aws/credentials/sources.h"

static bool read_variables(struct credentials *credentials, struct error *error)
{
    const char *access_key = aws_variable("AWS_ACCESS_KEY_ID"), *secret_key = aws_variable("AWS_SECRET_ACCESS_KEY");
    if (!access_key || !secret_key)
        return error_set(error, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    const char *token = aws_variable("AWS_SESSION_TOKEN");
    return credentials_set(credentials, access_key, secret_key, token ? token : aws_variable("AWS_SECURITY_TOKEN"),
                           NULL, error);
}

static void fetch(struct provider *provider)
{
    struct credentials credentials = {0};
    struct error error;
    provider_finish(provider, read_variables(&credentials, &error) ? &credentials : NULL, &error);
}

struct provider *environment_provider_new(void)
{
    struct provider *provider = NEW(struct provider);
    *provider = (struct provider){.fetch = fetch, .name = xstrdup("the environment"), .constant = true};
    return provider;
}
