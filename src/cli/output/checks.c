#include "ekstagd/cli/output/checks.h"

#include "ekstagd/base/text.h"
#include "ekstagd/cli/output/prose.h"
#include "ekstagd/cli/output/stdout.h"

#define INDENT 10
#define MOST_MESSAGES 3 /* under one heading */

static bool spans_targets(const struct checks *checks)
{
    const char *first[FIELD_CLUSTER] = {0};
    VEC_EACH (check, checks) {
        for (enum log_field field = 0; field < FIELD_CLUSTER; field++) {
            const char *name = check->place->fields[field];
            if (name && first[field] && !str_eq(name, first[field]))
                return true;
            first[field] = name ? name : first[field];
        }
    }
    return false;
}

static char *message_of(const struct check *check, bool many_targets)
{
    const char *const *fields = check->place->fields;
    struct buf text = {0};
    for (enum log_field field = many_targets ? FIELD_ACCOUNT : FIELD_CLUSTER; field <= FIELD_CLUSTER; field++)
        if (fields[field])
            buf_printf(&text, "%s%s", text.len ? " " : "", fields[field]);
    if (fields[FIELD_GROUP] && !str_eq(fields[FIELD_KIND], group_kind_name(KIND_CLUSTER)))
        buf_printf(&text, "/%s", fields[FIELD_GROUP]);
    buf_printf(&text, "%s%s", text.len ? ": " : "", check->message);
    return buf_take(&text);
}

static void print_heading(const struct check *check, size_t count, struct buf *out)
{
    static const enum colour colours[CHECK_STATUS_COUNT] = {COLOUR_GREEN, COLOUR_YELLOW, COLOUR_RED};
    AUTO_FREE char *status = xasprintf("%-*s", INDENT, check_status_name(check->status));
    output_paint(out, colours[check->status], status);
    AUTO_FREE char *times = count > 1 ? xasprintf(" (%zu checks)", count) : xstrdup("");
    output_line(out, COLOUR_NONE, "%s%s%s%s", check->action, check->type ? " on " : "", check->type ? check->type : "",
                times);
}

/* Of what is fine, only the identity and a key of the bill have more to say than their heading. */
static bool is_worth_telling(const struct check *check)
{
    return check->status != CHECK_OK || check->place->fields[FIELD_KEY] || str_eq(check->action, "credentials") ||
           str_eq(check->action, "sts:AssumeRole");
}

static void print_alike(const struct check *first, size_t count, bool many_targets, struct buf *out)
{
    print_heading(first, count, out);
    if (!is_worth_telling(first))
        return;
    for (size_t i = 0; i < count && i < MOST_MESSAGES; i++) {
        AUTO_FREE char *message = message_of(&first[i], many_targets);
        prose_paragraph(out, INDENT, message);
    }
    if (count > MOST_MESSAGES)
        buf_printf(out, "%*sAnd %zu more, which --output json lists.\n", INDENT, "", count - MOST_MESSAGES);
    if (*first->remedy) {
        AUTO_FREE char *remedy = xasprintf("Remedy: %s", first->remedy);
        prose_paragraph(out, INDENT, remedy);
    }
}

void checks_print_text(const struct checks *checks, struct buf *out)
{
    bool many_targets = spans_targets(checks);
    for (size_t first = 0, end; first < checks->len; first = end) {
        for (end = first + 1; end < checks->len && check_order(&checks->items[first], &checks->items[end]) == 0;)
            end++;
        print_alike(&checks->items[first], end - first, many_targets, out);
    }
    buf_printf(out, "\nChecks: %zu ok, %zu unproven, %zu failed.\n", checks_count(checks, CHECK_OK),
               checks_count(checks, CHECK_UNPROVEN), checks_count(checks, CHECK_FAILED));
}

void checks_print_json(const struct checks *checks, struct buf *out)
{
    static const enum log_field shown[] = {FIELD_ACCOUNT,  FIELD_REGION, FIELD_CLUSTER, FIELD_GROUP,     FIELD_KIND,
                                           FIELD_RESOURCE, FIELD_KEY,    FIELD_CODE,    FIELD_REQUEST_ID};
    buf_puts(out, "{\n  \"checks\": [");
    VEC_EACH (check, checks) {
        buf_printf(out, "%s\n    {", check == checks->items ? "" : ",");
        output_json_member(out, "action", check->action);
        output_json_member(out, "status", check_status_name(check->status));
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            output_json_member(out, log_field_name(shown[i]), check->place->fields[shown[i]]);
        output_json_member(out, "type", check->type);
        output_json_member(out, "message", check->message);
        output_json_member(out, "remedy", check->remedy);
        buf_putc(out, '}');
    }
    buf_puts(out, "\n  ]\n}\n");
}
