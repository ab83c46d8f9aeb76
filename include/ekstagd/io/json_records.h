/* The JSON objects in a stream of text that also has other lines, read in bounded memory. */
#pragma once

#include "ekstagd/base/error.h"

#include <jansson.h>
#include <stdio.h>

/* Both borrow their arguments. Lines count from 1. */
struct json_record_visitor {
    /*
     * An object that begins its line. One that is spread over lines ends where a list of objects opens in it, and those
     * come next, one by one. False stops the reading.
     */
    bool (*record)(void *context, json_t *object, size_t line, struct error *error);
    void (*other)(void *context, const char *text, size_t line);
    void *context;
};

/* A longer line is an error. */
MUST_USE bool json_records_read(FILE *input, size_t line_limit_mib, const struct json_record_visitor *visitor,
                                struct error *error);
