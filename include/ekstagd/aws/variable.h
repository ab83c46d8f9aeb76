/* Environment variables, as the AWS SDKs read them. */
#pragma once

#include <stdlib.h>

/* NULL if it is unset or empty. */
static inline const char *aws_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}
