#include "ekstagd/daemon/series.h"

#include "ekstagd/base/text.h"

#include <math.h>
#include <string.h>

/* One byte that is not UTF-8 would fail the whole scrape, and the format has no escape for control characters. */
static void append_label_value(struct buf *out, const char *text)
{
    while (*text) {
        const char *start = text;
        uint32_t character = utf8_next(&text);
        if (character == '\n')
            buf_puts(out, "\\n");
        else if (character == '"' || character == '\\')
            buf_printf(out, "\\%c", *start);
        else if (character == UTF8_INVALID || character < 0x20 || (character >= 0x7f && character < 0xa0))
            buf_puts(out, "\uFFFD");
        else
            buf_append(out, start, (size_t)(text - start));
    }
}

static char *format_labels(const struct metric *metric, const char *const *values)
{
    struct buf text = {0};
    for (size_t i = 0; metric->labels[i]; i++) {
        if (!values[i] || !*values[i])
            continue;
        buf_printf(&text, "%c%s=\"", text.len ? ',' : '{', metric->labels[i]);
        append_label_value(&text, values[i]);
        buf_putc(&text, '"');
    }
    if (text.len)
        buf_putc(&text, '}');
    return buf_take(&text);
}

static int compare_series(const void *left_item, const void *right_item)
{
    const struct series *left = left_item, *right = right_item;
    int order = strcmp(left->metric->name, right->metric->name);
    return order ? order : strcmp(left->labels, right->labels);
}

static double *find_or_add(struct series_table *table, const struct metric *metric, const char *const *labels,
                           double initial)
{
    struct series wanted = {metric, format_labels(metric, labels), initial};
    size_t index;
    if (VEC_SEARCH(table, &wanted, compare_series, &index))
        free(wanted.labels);
    else
        *VEC_INSERT(table, index) = wanted;
    return &table->items[index].value;
}

void series_add(struct series_table *table, const struct metric *metric, const char *const *labels, double amount)
{
    *find_or_add(table, metric, labels, 0) += amount;
}

void series_lower(struct series_table *table, const struct metric *metric, const char *const *labels, double value)
{
    double *least = find_or_add(table, metric, labels, value);
    *least = fmin(*least, value);
}

void series_copy(struct series_table *copy, const struct series_table *table)
{
    *copy = (struct series_table){0};
    VEC_EACH (series, table)
        *VEC_PUSH(copy) = (struct series){series->metric, xstrdup(series->labels), series->value};
}

void metric_print_heading(struct buf *out, const struct metric *metric)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name, metric->type);
}

void series_print(struct buf *out, const struct series_table *table)
{
    VEC_EACH (series, table) {
        const struct metric *metric = series->metric;
        if (series == table->items || metric != series[-1].metric)
            metric_print_heading(out, metric);
        buf_printf(out, "%s%s %.15g\n", metric->name, series->labels, series->value);
    }
}

void series_done(struct series_table *table)
{
    VEC_EACH (series, table)
        free(series->labels);
    VEC_FREE(table);
}
