/* Time series, and Prometheus's text format. A table holds each series once, so it cannot print one twice. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/vec.h"

struct metric {
    const char *name, *type, *help;
    const char *labels[6]; /* their names, up to a NULL */
};

struct series {
    const struct metric *metric;
    char *labels; /* as printed */
    double value;
};

/* Sorted by name and labels. Zero-initialise it. It borrows its metrics. */
struct series_table {
    VEC_FIELDS(struct series);
};

/* One value for each of the metric's labels. A label whose value is NULL or empty is left out. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__})

void series_add(struct series_table *table, const struct metric *metric, const char *const *labels, double amount);

/* The series keeps the least of the values that it is given. */
void series_lower(struct series_table *table, const struct metric *metric, const char *const *labels, double value);

void series_copy(struct series_table *copy, const struct series_table *table);
void metric_print_heading(struct buf *out, const struct metric *metric);
void series_print(struct buf *out, const struct series_table *table);
void series_done(struct series_table *table);
