/* What every request of one session shares. */
#pragma once

#include "ekstagd/aws/settings.h"
#include "ekstagd/io/loop.h"

struct aws_context {
    struct loop *loop;
    struct transport *transport;
    struct aws_settings settings;
    char *sts_region;        /* chosen as clients are made, which is before any credentials are needed */
    char *default_on_region; /* the first client's that no account has to enable; may be NULL */
    double clock_offset;     /* how far AWS's clock is ahead of ours */
    struct sigv4 *signer;    /* made at first use; one for each channel would be large */
};

/* The time by AWS's clock, as far as it is known. */
static inline double aws_time(const struct aws_context *context)
{
    return loop_wall(context->loop) + context->clock_offset;
}
