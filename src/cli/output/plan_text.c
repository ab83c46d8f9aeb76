#include "ekstagd/base/text.h"
#include "ekstagd/cli/output/plan_output.h"
#include "ekstagd/cli/output/prose.h"
#include "ekstagd/cli/output/stdout.h"

#define MOST_NAMESPACES 6

static bool shows_values(const struct finding *skip)
{
    return skip->skipped == SKIP_CONFLICT || skip->skipped == SKIP_HELD || skip->skipped == SKIP_CHANGED;
}

static void describe_value(const char *value, const char *otherwise, struct buf *line)
{
    if (value)
        buf_printf(line, "\"%s\"", value);
    else
        buf_puts(line, otherwise);
}

static void describe_values(const char *old, const char *new, bool has_others, struct buf *line)
{
    buf_puts(line, has_others ? "one is " : "is ");
    describe_value(old, "absent", line);
    if (str_eq(old, new)) {
        buf_puts(line, " with another launch flag or owner: ");
        return;
    }
    buf_puts(line, " and would be ");
    describe_value(new, "removed", line);
    buf_puts(line, ": ");
}

static enum colour describe(const struct finding *finding, bool has_other_values, struct buf *line)
{
    const char *key = finding->fields[FIELD_KEY], *old = finding->fields[FIELD_OLD], *new = finding->fields[FIELD_NEW];
    const char *launch = finding->launch ? " (propagated at launch)" : "";
    if (finding->type == FINDING_SKIPPED) {
        buf_printf(line, "! %s: %s (", key, skip_reason_name(finding->skipped));
        if (shows_values(finding))
            describe_values(old, new, has_other_values, line);
        buf_printf(line, "%s)", finding_explain_skip(finding));
        return COLOUR_YELLOW;
    }
    switch (finding->action) {
    case ACTION_ADD:
        buf_printf(line, "+ %s=%s%s", key, new, launch);
        return COLOUR_GREEN;
    case ACTION_REMOVE:
        buf_printf(line, "- %s=%s", key, old);
        return COLOUR_RED;
    case ACTION_ADOPT:
        buf_printf(line, "= %s=%s (adopt)", key, old);
        return COLOUR_CYAN;
    default:
        if (str_eq(old, new))
            buf_printf(line, "~ %s=%s (%s propagated at launch)", key, old, finding->launch ? "now" : "no longer");
        else
            buf_printf(line, "~ %s=%s -> %s%s", key, old, new, launch);
        return COLOUR_YELLOW;
    }
}

/* An id says little about whose a volume or a load balancer is. */
static void print_namespaces(struct finding *const *findings, size_t count, struct buf *out)
{
    CLEANUP(strvec_done) struct strvec names = {0};
    bool some_have_none = false;
    for (size_t i = 0; i < count; i++) {
        if (findings[i]->namespace)
            strvec_add_sorted(&names, findings[i]->namespace);
        some_have_none |= !findings[i]->namespace;
    }
    if (names.len == 0)
        return;
    buf_printf(out, " (namespace%s", prose_plural(names.len));
    for (size_t i = 0; i < names.len && i < MOST_NAMESPACES; i++) {
        buf_puts(out, i > 0 ? ", " : " ");
        text_escape(out, names.items[i]);
    }
    if (names.len > MOST_NAMESPACES)
        buf_printf(out, " and %u more", names.len - MOST_NAMESPACES);
    buf_puts(out, some_have_none ? ", or none)" : ")");
}

static void print_line(struct finding *const *findings, size_t count, struct buf *out)
{
    const struct finding *finding = findings[0], *last = findings[count - 1];
    buf_puts(out, "  ");
    if (finding->resource_type != RESOURCE_ASG) {
        if (count > 1)
            buf_printf(out, "%zu %s", count, resource_type_name(finding->resource_type));
        else
            text_escape(out, finding->fields[FIELD_RESOURCE]);
        print_namespaces(findings, count, out);
        if (count == 1 && finding->made_for) {
            buf_puts(out, finding->resource_type == RESOURCE_SNAPSHOT ? " (of " : " (IngressGroup ");
            text_escape(out, finding->made_for);
            buf_puts(out, finding->is_orphan ? ", which is gone)" : ")");
        }
        buf_puts(out, ": ");
    }
    CLEANUP(buf_done) struct buf line = {0};
    enum colour colour = describe(finding, plan_output_order_changes(finding, last) != 0, &line);
    output_paint(out, colour, line.data);
    if (finding->fallback)
        buf_printf(out, " [%s]", finding->fallback);
    buf_putc(out, '\n');
}

/* Adds the findings to the lines, keeping both in order. */
static void merge_lines(struct findings *lines, const struct findings *findings)
{
    struct findings before = TAKE(*lines);
    size_t next = 0;
    VEC_EACH (finding, findings) {
        while (next < before.len && plan_output_order_changes(before.items[next], *finding) <= 0)
            *VEC_PUSH(lines) = before.items[next++];
        *VEC_PUSH(lines) = *finding;
    }
    while (next < before.len)
        *VEC_PUSH(lines) = before.items[next++];
    VEC_FREE(&before);
}

/* Node groups commonly carry protected keys, so those are left to the JSON form. Gives the number of skips shown. */
static size_t list_lines(const struct plan_output *report, struct findings *lines)
{
    struct findings skips = {0};
    VEC_EACH (skip, &report->skipped)
        if ((*skip)->skipped != SKIP_PROTECTED || report->is_undo)
            *VEC_PUSH(&skips) = *skip;
    size_t count = skips.len;
    merge_lines(lines, &report->changes);
    merge_lines(lines, &skips);
    VEC_FREE(&skips);
    return count;
}

static void print_count(const struct plan_output *report, size_t skips, struct buf *out)
{
    size_t counts[ACTION_COUNT] = {0};
    VEC_EACH (change, &report->changes)
        counts[(*change)->action]++;

    if (report->changes.len > 0)
        buf_printf(out,
                   report->applied ? "Applied: %zu added, %zu updated, %zu removed, %zu adopted"
                                   : "Plan: %zu to add, %zu to update, %zu to remove, %zu to adopt",
                   counts[ACTION_ADD], counts[ACTION_UPDATE], counts[ACTION_REMOVE], counts[ACTION_ADOPT]);
    else if (report->markers > 0)
        buf_printf(out, "No changes to tags; %zu ownership marker%s %s", report->markers, prose_plural(report->markers),
                   report->applied ? "rewritten or removed" : "to rewrite or remove");
    else
        buf_puts(out, !report->errors.len ? "No changes"
                      : report->applied   ? "No changes were made"
                                          : "No changes in what could be read");
    if (report->released.len > 0)
        buf_printf(out, "; %u %s", report->released.len, report->applied ? "no longer owned" : "to be owned no longer");
    if (report->changes.len > 0 || skips > 0)
        buf_printf(out, "; %zu skipped", skips);
    if (report->errors.len > 0)
        buf_printf(out, "; %u error%s", report->errors.len, prose_plural(report->errors.len));
    buf_puts(out, ".\n");
}

/* Resources whose skips differ only in their values share a line, which shows the first one's. */
static bool share_line(const struct finding *left, const struct finding *right)
{
    if (left->resource_type == RESOURCE_ASG || left->resource_type != right->resource_type)
        return false;
    if (left->type != FINDING_SKIPPED)
        return plan_output_order_changes(left, right) == 0;
    return plan_output_same_heading(left, right) && left->skipped == right->skipped &&
           str_eq(left->fields[FIELD_KEY], right->fields[FIELD_KEY]);
}

static bool has_denial(const struct plan_output *report)
{
    VEC_EACH (error, &report->errors)
        if ((*error)->error_kind == ERROR_DENIED)
            return true;
    return false;
}

static bool have_one_name(const struct finding *left, const struct finding *right)
{
    return str_eq(left->fields[FIELD_CLUSTER], right->fields[FIELD_CLUSTER]) &&
           str_eq(left->fields[FIELD_GROUP], right->fields[FIELD_GROUP]);
}

/* Groups of two kinds may have one name, and the cluster's own has the cluster's. */
static bool needs_its_kind(const struct findings *lines, size_t index)
{
    const struct finding *finding = lines->items[index];
    while (index > 0 && have_one_name(lines->items[index - 1], finding))
        index--;
    for (; index < lines->len && have_one_name(lines->items[index], finding); index++)
        if (!str_eq(lines->items[index]->fields[FIELD_KIND], finding->fields[FIELD_KIND]))
            return true;
    return str_eq(finding->fields[FIELD_KIND], group_kind_name(KIND_CLUSTER));
}

static void print_heading(const struct plan_output *report, const struct findings *lines, size_t index, struct buf *out)
{
    const struct finding *finding = lines->items[index];
    AUTO_FREE char *detail = finding->resource_type == RESOURCE_ASG ? xstrdup(finding->fields[FIELD_RESOURCE])
                             : needs_its_kind(lines, index)
                                 ? xasprintf("running resources of kind %s", finding->fields[FIELD_KIND])
                                 : xstrdup("running resources");
    prose_heading(out, finding, detail, report->many_targets);
}

void plan_output_print_text(const struct plan_output *report, struct buf *out)
{
    struct findings lines = {0};
    size_t skips = list_lines(report, &lines);
    for (size_t first = 0, end = 1; first < lines.len; first = end++) {
        const struct finding *finding = lines.items[first];
        while (end < lines.len && share_line(finding, lines.items[end]))
            end++;
        if (first == 0 || !plan_output_same_heading(lines.items[first - 1], finding))
            print_heading(report, &lines, first, out);
        print_line(&lines.items[first], end - first, out);
        if (end == lines.len || !plan_output_same_heading(finding, lines.items[end]))
            buf_putc(out, '\n');
    }
    VEC_FREE(&lines);
    VEC_EACH (warning, &report->warnings) {
        output_paint(out, COLOUR_YELLOW, "Warning: ");
        text_escape(out, (*warning)->detail);
        buf_puts(out, ".\n");
    }
    if (has_denial(report))
        buf_puts(out, "Some calls were denied. \"ekstagd iam-policy\" prints the permissions that are needed.\n");
    print_count(report, skips, out);
}
