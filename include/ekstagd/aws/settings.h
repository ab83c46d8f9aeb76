/* The settings that the AWS SDKs share, other than credentials. */
#pragma once

#include "ekstagd/aws/operation.h"

/* A string that is not set is NULL. */
struct aws_settings {
    char *region;
    char *ca_bundle;
    char *endpoint_urls[SERVICE_COUNT];
    bool fips, dual_stack, global_sts;
};

/* NULL if it is unset or empty. */
const char *aws_variable(const char *name);

MUST_USE bool aws_settings_load(struct aws_settings *settings, struct error *error);
void aws_settings_done(struct aws_settings *settings);
