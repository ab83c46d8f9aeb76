/* What differs between AWS services. A new one is a constant here and a row in services.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum aws_service {
    SERVICE_EKS,
    SERVICE_AUTOSCALING,
    SERVICE_EC2,
    SERVICE_STS,
    SERVICE_ELB,
    SERVICE_ELB_V2,
    SERVICE_LOGS,
    SERVICE_ORGANIZATIONS,
    SERVICE_SQS,
    SERVICE_COST_EXPLORER,
    SERVICE_SSO,
    SERVICE_SSO_OIDC,
    SERVICE_COUNT,
    SERVICE_LOCAL = SERVICE_COUNT, /* instance metadata and container credentials */
    SERVICE_KUBERNETES,            /* a cluster's API server */
};

struct aws_protocol {
    const char *content_type; /* of a request's body */
    enum {
        ERRORS_NONE,
        ERRORS_XML,
        ERRORS_JSON,
        ERRORS_KUBERNETES
    } errors;
    size_t reply_limit;
};

struct aws_service_row {
    const char *name;         /* in IAM actions, metrics and messages */
    const char *host;         /* what precedes the region */
    const char *fips_host;    /* in the commercial partition, if it is not "<host>-fips" */
    const char *signing_name; /* NULL if its requests are never signed */
    bool is_global;           /* it has one endpoint in each partition */

    const struct aws_protocol *protocol;
    const char *target; /* what precedes the action in X-Amz-Target; NULL if the protocol has no such header */

    const char *variable, *profile_key; /* that replace its endpoint */
    bool is_optional;                   /* a wrong endpoint setting is an error only once the service is wanted */

    const char *rate_key; /* in `rate_limit`; NULL if it has none. Rows that share one are adjacent */
    double rate;          /* requests a second, by default */

    const char *not_found[4];      /* globs for the error codes that say so */
    const char *not_found_message; /* what the message must hold as well; may be NULL */
};

const struct aws_service_row *aws_service(enum aws_service service);

static inline const char *aws_service_name(enum aws_service service)
{
    return aws_service(service)->name;
}
