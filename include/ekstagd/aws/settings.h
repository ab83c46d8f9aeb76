/* The settings that the AWS SDKs share, other than credentials. A variable beats the profile. */
#pragma once

#include "ekstagd/aws/operation.h"

/* A string that is not set is NULL. */
struct aws_settings {
    char *profile;          /* never NULL */
    bool profile_is_chosen; /* by flag or configuration, so that credentials in the environment do not count */
    char *region;
    char *ca_bundle;
    char *endpoint_urls[SERVICE_COUNT];
    bool fips, dual_stack, global_sts;
    char *metadata_url; /* NULL when instance metadata is disabled */
    unsigned metadata_timeout, metadata_attempts;
};

/* NULL if it is unset or empty. */
const char *aws_variable(const char *name);

/* Fills zeroed settings, which need aws_settings_done even after a failure. `profile` may be NULL. */
MUST_USE bool aws_settings_load(struct aws_settings *settings, const char *profile, struct error *error);
void aws_settings_done(struct aws_settings *settings);
