/* Amazon Resource Names. */
#pragma once

/* A copy of the account in an ARN, for the caller to free, or NULL if there is none. Takes NULL. */
char *arn_account(const char *arn);
