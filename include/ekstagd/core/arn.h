/* Amazon Resource Names. */
#pragma once

#include <stdbool.h>

/* Twelve digits. */
bool account_is_valid(const char *account);

/* A copy of the account in an ARN, for the caller to free, or NULL if there is none. Takes NULL. */
char *arn_account(const char *arn);
