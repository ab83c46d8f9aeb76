/* The settings that the AWS SDKs share, other than credentials. A variable beats the profile. */
#pragma once

#include "ekstagd/aws/endpoint.h"
#include "ekstagd/aws/variable.h"

/* A string that is not set is NULL. */
struct aws_settings {
    char *profile;          /* never NULL */
    bool profile_is_chosen; /* by flag or configuration, so that credentials in the environment do not count */
    char *region;
    char *ca_bundle;
    struct {
        const char *source; /* static: the variable or the key that gave it */
        char *url;
    } endpoints[SERVICE_COUNT];
    bool fips, dual_stack, global_sts;
    char *metadata_url; /* NULL when instance metadata is disabled */
    unsigned metadata_timeout, metadata_attempts;
};

/* Fills zeroed settings, which need aws_settings_done even after a failure. `profile` may be NULL. */
MUST_USE bool aws_settings_load(struct aws_settings *settings, const char *profile, struct error *error);
void aws_settings_done(struct aws_settings *settings);

/* Where these settings put a service. The URL of an optional one is first checked here. */
MUST_USE bool aws_settings_endpoint(const struct aws_settings *settings, enum aws_service service, const char *region,
                                    struct endpoint *endpoint, struct error *error);
