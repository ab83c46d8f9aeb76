#include "ekstagd/aws/settings.h"

const char *aws_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

bool aws_settings_load(struct aws_settings *settings, UNUSED struct error *error)
{
    static const char *const variables[SERVICE_COUNT] = {"AWS_ENDPOINT_URL_EKS", "AWS_ENDPOINT_URL_AUTO_SCALING",
                                                         "AWS_ENDPOINT_URL_EC2", "AWS_ENDPOINT_URL_STS"};
    settings->region = xstrdup(aws_variable("AWS_REGION") ?: aws_variable("AWS_DEFAULT_REGION"));
    settings->ca_bundle = xstrdup(aws_variable("AWS_CA_BUNDLE"));
    for (size_t i = 0; i < SERVICE_COUNT; i++)
        settings->endpoint_urls[i] = xstrdup(aws_variable(variables[i]) ?: aws_variable("AWS_ENDPOINT_URL"));
    return true;
}

void aws_settings_done(struct aws_settings *settings)
{
    free(settings->region);
    free(settings->ca_bundle);
    for (size_t i = 0; i < SERVICE_COUNT; i++)
        free(settings->endpoint_urls[i]);
}
