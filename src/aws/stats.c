#include "ekstagd/aws/stats.h"

#include "ekstagd/aws/operation.h"
#include "ekstagd/base/text.h"

#include <stdio.h>

/* The codes come from the network, and each row becomes a time series. */
#define ROW_LIMIT 64

static struct aws_request_count *find_row(const struct aws_stats *stats, const struct aws_operation *operation,
                                          const char *code)
{
    VEC_EACH (row, &stats->requests)
        if (str_eq(row->action, operation->action) && str_eq(row->code, code) &&
            str_eq(row->service, aws_service_name(operation->service)))
            return row;
    return NULL;
}

void aws_stats_count(struct aws_stats *stats, const struct aws_operation *operation, const struct error *error)
{
    const char *code = error ? error->code : "OK";
    struct aws_request_count *row = find_row(stats, operation, code);
    if (!row && stats->requests.len >= ROW_LIMIT && error) {
        code = "Other";
        row = find_row(stats, operation, code);
    }
    if (!row) {
        row = VEC_PUSH(&stats->requests);
        row->service = aws_service_name(operation->service);
        row->action = operation->action;
        snprintf(row->code, sizeof row->code, "%s", code);
    }
    row->is_denial |= error && error->kind == ERROR_DENIED;
    row->count++;
}
