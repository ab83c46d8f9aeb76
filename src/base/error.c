#include "ekstagd/base/error.h"

#include <stdio.h>

/* Formats aside, so that the arguments may point into *error. */
PRINTF_LIKE(4, 0)
static void fill(struct error *error, enum error_kind kind, const char *code, const char *format, va_list arguments)
{
    struct error filled = {.kind = kind};
    snprintf(filled.code, sizeof filled.code, "%s", code);
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    *error = filled;
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, ERROR_LOCAL, "", format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_coded(struct error *error, enum error_kind kind, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, code, format, arguments);
    va_end(arguments);
    return false;
}

void error_store(struct error **slot, const struct error *error)
{
    struct error *copy = NULL;
    if (error) {
        copy = NEW(struct error);
        *copy = *error;
    }
    free(*slot);
    *slot = copy;
}
