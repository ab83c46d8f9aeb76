/* AWS in one account and region: endpoints, rate limits, connection slots and request counters. */
#pragma once

#include "ekstagd/aws/session.h"
#include "ekstagd/base/vec.h"

#include <stdint.h>

struct aws_client;

struct aws_limits {
    double eks_rate, autoscaling_rate, ec2_rate; /* requests a second; the burst is twice that */
    unsigned reads_in_flight;                    /* for each service; writes go one at a time, across services */
    unsigned attempts;                           /* for each request */
};

struct aws_request_count {
    const char *service, *action; /* static */
    char code[64];                /* "OK", or the error code */
    uint64_t count;
};

struct aws_stats {
    VEC(struct aws_request_count) requests; /* attempts; bounded, since codes beyond a few dozen count as "Other" */
    uint64_t throttles;
};

/* Borrows the session. NULL if the region or an endpoint setting is wrong. */
struct aws_client *aws_client_new(struct aws_session *session, const char *region, const struct aws_limits *limits,
                                  struct error *error);
void aws_client_set_limits(struct aws_client *client, const struct aws_limits *limits);
const struct aws_stats *aws_client_stats(const struct aws_client *client);

/* Its requests must have finished or been cancelled. Takes NULL. */
void aws_client_free(struct aws_client *client);
