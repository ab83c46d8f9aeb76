/* A request as AWS receives it. */
#pragma once

#include "ekstagd/io/transport.h"

enum dialect {
    DIALECT_CREDENTIALS,
    DIALECT_EKS,
    DIALECT_AUTOSCALING,
    DIALECT_EC2,
    DIALECT_COUNT,
};

struct request {
    unsigned process;
    enum dialect dialect;
    bool is_write;
    char *path;
    struct strvec names, values; /* of its parameters, decoded */
    double signed_at, token_expiry;
};

void request_parse(struct request *request, const struct http_request *http);
void request_done(struct request *request);

/* NULL if it has no such parameter. */
const char *request_get(const struct request *request, const char *name_format, ...) PRINTF_LIKE(2, 3);

/* Whether a parameter whose name begins so has that value. */
bool request_lists(const struct request *request, const char *name_prefix, const char *value);

/* Replaces the reply with an error in the request's dialect. */
void request_refuse(const struct request *request, struct http_reply *reply, int status, const char *code,
                    const char *message);
