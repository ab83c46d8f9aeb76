/* One set of AWS credentials. It owns its strings, and wipes them. */
#pragma once

#include "ekstagd/base/error.h"

struct credentials {
    char *access_key, *secret_key;
    char *token;   /* NULL for long-term keys */
    double expiry; /* seconds since the epoch; 0 when not known */
};

/* Whether the text could go into a header: not empty, and with no control character. */
bool is_header_value(const char *text);

/* Copies the strings, once they are found fit to sign with. `token` and `expiration` may be NULL or empty. */
MUST_USE bool credentials_set(struct credentials *credentials, const char *access_key, const char *secret_key,
                              const char *token, const char *expiration, struct error *error);
void credentials_done(struct credentials *credentials);

/* The same, as an operation's result_done. */
void credentials_result_done(void *result);

/* Reads the JSON of instance metadata and of a container endpoint. */
MUST_USE bool credentials_parse_endpoint(struct credentials *credentials, const char *text, size_t length,
                                         struct error *error);

/* Reads the JSON that a credential_process prints. */
MUST_USE bool credentials_parse_process(struct credentials *credentials, const char *text, size_t length,
                                        struct error *error);
