/* What an error reply means, and what might cure it. Pure. */
#pragma once

#include "ekstagd/aws/operation.h"
#include "ekstagd/io/transport.h"

enum remedy {
    REMEDY_NONE,
    REMEDY_RETRY,       /* the outcome is unknown, so only a read may be repeated */
    REMEDY_WAIT,        /* turned away because the resource is busy */
    REMEDY_SLOW_DOWN,   /* turned away by a rate limit */
    REMEDY_AUTHENTICATE /* turned away for its credentials or its signature */
};

/* For any status but 200, in the dialect of any service. A body that is not AWS's is never quoted. */
enum remedy classify_reply(const struct aws_operation *operation, const struct http_reply *reply, struct error *error);

/* What to add to the message of a request that got no reply; it may be empty. */
const char *network_advice(enum aws_service service, const struct error *cause);

/* Whether an error with this code is such a one. */
bool code_is_of_network(const char *code);

/* The listing has taken so long that its next page is no longer there. */
bool error_is_stale_page(const struct error *error);

/* AWS does not know the access key. A region that the account has not enabled says so of every key. */
bool error_is_unknown_key(const struct error *error);

/* A role, a permission or a region is missing, which only a person can mend. */
bool error_shuts_out(const struct error *error);

/* Keeps the reply's request id, if its headers have one. */
void note_request_id(struct error *error, const struct http_reply *reply);

/* Ends each of its texts at the first word that repeats a part of `secret`, which may be NULL. */
void redact_error(struct error *error, const char *secret);

/* The wait after that many failed attempts, from 1 up. `chance` is uniform in [0, 1). */
double retry_delay(enum remedy remedy, unsigned failures, double chance);
