#include "ekstagd/core/arn.h"

#include "ekstagd/base/alloc.h"
#include "ekstagd/base/text.h"

#include <string.h>

bool account_is_valid(const char *account)
{
    return strspn(account, "0123456789") == 12 && !account[12];
}

char *arn_account(const char *arn)
{
    const char *field = arn ? str_after(arn, "arn:") : NULL;
    for (int skipped = 0; field && skipped < 3; skipped++) {
        const char *colon = strchr(field, ':');
        field = colon ? colon + 1 : NULL;
    }
    size_t digits = field ? strspn(field, "0123456789") : 0;
    return digits && field[digits] == ':' ? xstrndup(field, digits) : NULL;
}
