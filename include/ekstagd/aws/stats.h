/* Counting requests. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/base/vec.h"

#include <stdint.h>

struct aws_operation;

struct aws_request_count {
    const char *service, *action; /* static */
    char code[64];                /* "OK", or the error code */
    bool is_denial;
    uint64_t count;
};

struct aws_stats {
    VEC(struct aws_request_count) requests; /* attempts; bounded, since codes beyond a few dozen count as "Other" */
    uint64_t throttles;
};

/* `error` is NULL for a success. */
void aws_stats_count(struct aws_stats *stats, const struct aws_operation *operation, const struct error *error);
