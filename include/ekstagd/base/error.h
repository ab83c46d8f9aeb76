/* Why something failed. A plain value: it owns no memory, and text that does not fit is cut. */
#pragma once

#include "ekstagd/base/alloc.h"

#include <stdbool.h>

enum error_kind {
    ERROR_LOCAL,       /* a setting or a file is wrong */
    ERROR_TRANSIENT,   /* no answer, a server fault or a senseless reply: a write may or may not have happened */
    ERROR_THROTTLED,   /* turned away unprocessed */
    ERROR_CREDENTIALS, /* missing, expired or not accepted */
    ERROR_DENIED,      /* the identity lacks a permission */
    ERROR_NOT_FOUND,   /* AWS said, in so many words, that the resource does not exist */
    ERROR_REFUSED,     /* AWS understood the request and rejected its content */
};

/* Both are static, and NULL if no request was to blame. One that was never sent for want of credentials has no action.
 */
struct failed_call {
    const char *service, *action;
};

struct error {
    enum error_kind kind;
    char code[64];       /* AWS's error code or one of ours, such as "Timeout"; may be empty */
    char request_id[64]; /* may be empty */
    char message[896];   /* complete in itself, and free of secrets; not escaped */
    struct failed_call call;
};

/* Both overwrite *error and return false, so that a failing function can return their result. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_set_coded(struct error *error, enum error_kind kind, const char *code, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Frees *slot and keeps a heap copy of `error`, which may be NULL. */
void error_store(struct error **slot, const struct error *error);
