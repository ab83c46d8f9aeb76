/* What the fuzz targets share. */
#pragma once

#include "ekstagd/aws/credentials/credentials.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/core/tagset.h"
#include "support/check.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Cuts the first line off *text. Past the end, lines are empty. */
char *take_line(char **text);

/*
 * Says whether the operation accepts the reply, and if so shows the result to `inspect`, which may be NULL. A refusal
 * must give a reason, and a reply that is accepted must be refused once it is cut short.
 */
bool try_reply(const struct aws_operation *operation, const void *arguments, const char *body, size_t length,
               void (*inspect)(const void *result));

/* Reads the body as an error reply, under several statuses. */
void try_error_reply(const struct aws_operation *operation, const char *body, size_t length);

void check_sorted(const struct tagset *tags);
void check_account(const char *account);
void check_fit_to_sign(const void *credentials);
