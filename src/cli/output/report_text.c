#include "ekstagd/base/text.h"
#include "ekstagd/cli/output/prose.h"
#include "ekstagd/cli/output/report.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/core/controller_tags.h"
#include "ekstagd/core/totals.h"

#include <inttypes.h>
#include <string.h>

#define VALUES_SHOWN 10
#define GAPS_SHOWN 10
#define APART_SHOWN 10

static const char *const shortfall_words[SHORTFALL_COUNT] = {"without", "with an invalid", "with only the default"};

/* Rounded down, so that 100% is all. */
static unsigned percent(uint64_t part, uint64_t whole)
{
    return (unsigned)(100 * part / whole);
}

static char *keys_text(const struct coverage *coverage, key_set keys)
{
    struct buf text = {0};
    for (size_t i = 0; i < coverage->keys.len; i++)
        if (keys & KEY_BIT(i))
            buf_printf(&text, "%s%s", text.len ? ", " : "", coverage->keys.items[i]);
    return buf_take(&text);
}

/* "3 resources (96 vCPUs, 500 GiB)" */
static char *amount_text(struct amount amount)
{
    static const char *const names[] = {"vCPUs", "GiB", "GiB of snapshots"};
    struct buf text = {0};
    bool has_size = false;
    buf_printf(&text, "%" PRIu64 " resource%s", amount.of[UNIT_RESOURCES], prose_plural(amount.of[UNIT_RESOURCES]));
    for (enum unit unit = 0; unit < UNIT_RESOURCES; unit++) {
        if (amount.of[unit] > 0)
            buf_printf(&text, "%s%" PRIu64 " %s", has_size ? ", " : " (", amount.of[unit], names[unit]);
        has_size |= amount.of[unit] > 0;
    }
    buf_puts(&text, has_size ? ")" : "");
    return buf_take(&text);
}

/* "i-0abc, p4d.24xlarge, 96 vCPUs" */
static char *row_text(const struct coverage_row *row)
{
    struct buf text = {0};
    buf_puts(&text, row->resource);
    if (footprint_class(row->footprint))
        buf_printf(&text, ", %s", footprint_class(row->footprint));
    if (row->footprint->size > 0)
        buf_printf(&text, ", %u %s", row->footprint->size, unit_of(row->section->type) == UNIT_VCPUS ? "vCPUs" : "GiB");
    return buf_take(&text);
}

static char *where_text(const char *const *cells, bool many_targets)
{
    return many_targets
               ? xasprintf(" in %s %s", cells[COLUMN_ACCOUNT] ? cells[COLUMN_ACCOUNT] : "?", cells[COLUMN_REGION])
               : xstrdup("");
}

static void print_shares(const struct coverage *coverage, const struct totals *totals, bool is_whole, struct buf *out)
{
    static const char *const names[UNIT_COUNT] = {"vCPUs", "GiB of volumes", "GiB of snapshots", "resources"};
    AUTO_FREE char *keys = keys_text(coverage, ~(key_set)0);
    output_line(out, COLOUR_BOLD, "Allocated by %s%s", keys, is_whole ? "" : ", of what could be read");
    for (enum unit unit = 0; unit < UNIT_COUNT; unit++) {
        uint64_t whole = totals->billed.of[unit] - totals->unasked.of[unit], part = totals->allocated.of[unit];
        AUTO_FREE char *defaulted = xasprintf("; %" PRIu64 " more only by a default", totals->defaulted.of[unit]);
        if (whole > 0)
            output_line(out, part < whole || !is_whole ? COLOUR_YELLOW : COLOUR_GREEN,
                        "  %-17s%3u%%  %" PRIu64 " of %" PRIu64 "%s", names[unit], percent(part, whole), part, whole,
                        totals->defaulted.of[unit] > 0 ? defaulted : "");
    }
    buf_putc(out, '\n');
}

/* The value comes last, since it may be of any width. */
static void print_value(struct amount amount, enum colour colour, const char *value, const char *remark,
                        struct buf *out)
{
    output_line(out, colour, "  %7" PRIu64 " %9" PRIu64 " %9" PRIu64 " %9" PRIu64 "  %s%s", amount.of[UNIT_VCPUS],
                amount.of[UNIT_GIB], amount.of[UNIT_SNAPSHOT_GIB], amount.of[UNIT_RESOURCES], value, remark);
}

static void print_values(const struct coverage *coverage, size_t key, struct buf *out)
{
    static const char *const remarks[SHORTFALL_COUNT + 1] = {"(missing)", " (invalid)", " (default)", ""};
    struct value_totals totals = totals_by_value(coverage, key);
    struct amount rest[SHORTFALL_COUNT + 1] = {0};
    if (totals.len > 0)
        output_line(out, COLOUR_BOLD, "    vCPUs       GiB  snap GiB resources  %s", coverage->keys.items[key]);
    VEC_EACH (total, &totals) {
        if (total - totals.items >= VALUES_SHOWN && total->value)
            amount_add(&rest[total->shortfall], total->amount);
        else
            print_value(total->amount, total->shortfall < SHORTFALL_COUNT ? COLOUR_YELLOW : COLOUR_NONE,
                        total->value ? total->value : "", remarks[total->shortfall], out);
    }
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        if (rest[i].of[UNIT_RESOURCES] > 0)
            print_value(rest[i], i < SHORTFALL_COUNT ? COLOUR_YELLOW : COLOUR_NONE, "(other values)", remarks[i], out);
    buf_puts(out, totals.len > 0 ? "\n" : "");
    VEC_FREE(&totals);
}

static void print_gap(const struct coverage *coverage, const struct gap_total *gap, struct buf *out)
{
    AUTO_FREE char *amount = amount_text(gap->amount);
    AUTO_FREE char *largest = row_text(&gap->largest);
    CLEANUP(buf_done) struct buf text = {0};
    buf_printf(&text, "%s of %s", amount,
               gap->spans_clusters ? "several clusters" : gap->largest.section->cells[COLUMN_CLUSTER]);
    const char *lead = "";
    for (enum shortfall shortfall = 0; shortfall < SHORTFALL_COUNT; shortfall++) {
        AUTO_FREE char *keys = keys_text(coverage, gap->short_of[shortfall]);
        if (gap->short_of[shortfall])
            buf_printf(&text, "%s %s %s", lead, shortfall_words[shortfall], keys);
        lead = gap->short_of[shortfall] ? ", or" : lead;
    }
    buf_printf(&text, "%s %s.", gap->amount.of[UNIT_RESOURCES] > 1 ? ". The largest is" : ":", largest);
    size_t start = out->len;
    prose_paragraph(out, 4, text.data);
    out->data[start + 2] = '-';
    prose_paragraph(out, 6, gap->remedy);
}

static void print_gaps(const struct coverage *coverage, struct buf *out)
{
    if (coverage->gaps.len == 0)
        return;
    output_line(out, COLOUR_BOLD, "To close the gaps, largest first; a resource may be in several");
    for (size_t i = 0; i < coverage->gaps.len && i < GAPS_SHOWN; i++)
        print_gap(coverage, &coverage->gaps.items[i], out);
    if (coverage->gaps.len > GAPS_SHOWN)
        buf_printf(out, "  and %u smaller; --output json lists each.\n", coverage->gaps.len - GAPS_SHOWN);
    buf_putc(out, '\n');
}

static void describe_tally(const struct coverage *coverage, const struct tally *tally, struct buf *text)
{
    buf_printf(text, "%3u%%  %zu of %zu", percent(tally->covered, tally->resources), tally->covered, tally->resources);
    for (enum shortfall shortfall = 0; shortfall < SHORTFALL_COUNT; shortfall++) {
        size_t start = text->len;
        for (size_t i = 0; i < coverage->keys.len; i++) {
            if (tally->short_of[i][shortfall] == 0)
                continue;
            if (text->len == start)
                buf_printf(text, "; %s", shortfall_words[shortfall]);
            else
                buf_putc(text, ',');
            buf_printf(text, " %s: %zu", coverage->keys.items[i], tally->short_of[i][shortfall]);
        }
    }
}

static void print_tally(const struct coverage *coverage, const struct tally *tally, struct buf *out)
{
    static const char *const outsiders[] = {[STANDING_NO_GROUP] = "no group", "shared", "two clusters"};
    const char *kind = tally->cells[COLUMN_KIND];
    buf_printf(out, "  %-13s %-25s", kind ? kind : outsiders[tally->standing], tally->cells[COLUMN_TYPE]);
    CLEANUP(buf_done) struct buf figures = {0};
    if (tally->unread)
        buf_puts(&figures, "unread");
    else
        describe_tally(coverage, tally, &figures);
    output_line(out,
                tally->unread                       ? COLOUR_RED
                : tally->covered < tally->resources ? COLOUR_YELLOW
                                                    : COLOUR_GREEN,
                "%s", figures.data);
}

static bool same_cluster(const struct tally *left, const struct tally *right)
{
    for (enum column column = 0; column <= COLUMN_CLUSTER; column++)
        if (!str_eq(left->cells[column], right->cells[column]))
            return false;
    return true;
}

static void print_cluster(const struct coverage *coverage, const struct tally *first, const struct tally *end,
                          bool many_targets, struct buf *out)
{
    AUTO_FREE char *where = where_text(first->cells, many_targets);
    output_line(out, COLOUR_BOLD, "%s%s", first->cells[COLUMN_CLUSTER], where);
    for (const struct tally *tally = first; tally < end; tally++)
        print_tally(coverage, tally, out);
    CLEANUP(strvec_done) struct strvec said = {0};
    for (const struct tally *tally = first; tally < end; tally++)
        if (tally->unread && strvec_add_sorted(&said, tally->unread))
            prose_paragraph(out, 4, tally->unread);
    buf_putc(out, '\n');
}

static int compare_sizes(const void *left, const void *right)
{
    const struct coverage_row *a = *(const struct coverage_row *const *)left,
                              *b = *(const struct coverage_row *const *)right;
    int order = amount_order(amount_of(a), amount_of(b));
    return order ? order : strcmp(a->resource, b->resource);
}

static void print_stray(const struct coverage_row *row, bool many_targets, struct buf *out)
{
    const char *name = row->section->named_cluster;
    AUTO_FREE char *text = row_text(row);
    AUTO_FREE char *where = where_text(row->section->cells, many_targets);
    output_line(out, COLOUR_NONE, "  %-25s%s%s%s%s%s%s", row->section->cells[COLUMN_TYPE], text, name ? ", names " : "",
                name ? name : "", row->namespace ? ", of namespace " : "", row->namespace ? row->namespace : "", where);
}

static void print_apart(const struct coverage *coverage, enum standing standing, const char *heading, bool many_targets,
                        struct buf *out)
{
    VEC(const struct coverage_row *) rows = {0};
    struct amount sum = {0};
    VEC_EACH (row, &coverage->rows) {
        if (row->section->standing == standing) {
            *VEC_PUSH(&rows) = row;
            amount_add(&sum, amount_of(row));
        }
    }
    VEC_SORT(&rows, compare_sizes);
    AUTO_FREE char *amount = amount_text(sum);
    if (rows.len > 0)
        output_line(out, COLOUR_BOLD, "Apart: %s %s", amount, heading);
    for (size_t i = 0; i < rows.len && i < APART_SHOWN; i++)
        print_stray(rows.items[i], many_targets, out);
    if (rows.len > APART_SHOWN)
        buf_printf(out, "  and %u smaller; --output csv lists each.\n", rows.len - APART_SHOWN);
    buf_puts(out,
             rows.len > 0 ? "  To put one on a cluster's bill, tag it " CLUSTER_KEY_PREFIX "CLUSTER=owned.\n\n" : "");
    VEC_FREE(&rows);
}

static void print_total(const struct coverage *coverage, const struct totals *totals, size_t errors, struct buf *out)
{
    uint64_t unasked = totals->unasked.of[UNIT_RESOURCES], all = totals->billed.of[UNIT_RESOURCES] - unasked;
    uint64_t allocated = totals->allocated.of[UNIT_RESOURCES], defaulted = totals->defaulted.of[UNIT_RESOURCES];
    AUTO_FREE char *keys = keys_text(coverage, ~(key_set)0);
    AUTO_FREE char *apart = amount_text(totals->apart);
    CLEANUP(buf_done) struct buf line = {0};
    buf_printf(&line, "%" PRIu64 " of %" PRIu64 " resource%s have %s", allocated, all, prose_plural(all), keys);
    if (errors > 0)
        buf_printf(&line, "; %zu error%s, so not everything was read", errors, prose_plural(errors));
    else if (totals->unread > 0)
        buf_puts(&line, "; not everything was read");
    else if (all > 0)
        buf_printf(&line, ": %u%% coverage", percent(allocated, all));
    if (defaulted > 0)
        buf_printf(&line, ". Only by a default: %" PRIu64 " more", defaulted);
    if (unasked > 0)
        buf_printf(&line, ". Required to have no key: %" PRIu64, unasked);
    if (totals->apart.of[UNIT_RESOURCES] > 0)
        buf_printf(&line, ". Apart, and not counted: %s", apart);
    output_line(out, COLOUR_NONE, "%s.", line.data);
}

void coverage_print_text(const struct coverage *coverage, const struct plan_output *pass, struct buf *out)
{
    const struct totals totals = totals_of(coverage);
    if (totals.billed.of[UNIT_RESOURCES] > totals.unasked.of[UNIT_RESOURCES])
        print_shares(coverage, &totals, pass->errors.len + totals.unread == 0, out);
    for (size_t key = 0; key < coverage->keys.len; key++)
        print_values(coverage, key, out);
    print_gaps(coverage, out);

    const struct tally *tallies = coverage->tallies.items;
    for (size_t first = 0, end = 0; first < coverage->tallies.len; first = end) {
        while (end < coverage->tallies.len && same_cluster(&tallies[first], &tallies[end]))
            end++;
        print_cluster(coverage, tallies + first, tallies + end, pass->many_targets, out);
    }
    print_apart(coverage, STANDING_NO_SUCH_CLUSTER, "with a name that is no EKS cluster's", pass->many_targets, out);
    print_apart(coverage, STANDING_NO_CLUSTER, "made by Kubernetes or tagged by ekstagd, and of no cluster",
                pass->many_targets, out);
    print_total(coverage, &totals, pass->errors.len, out);
}
