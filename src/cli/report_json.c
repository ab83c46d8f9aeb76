#include "ekstagd/cli/output.h"
#include "ekstagd/cli/report.h"

static void print_entry(const struct finding *finding, struct buf *out)
{
    bool is_change = finding->type == FINDING_WRITTEN || finding->type == FINDING_PENDING;
    buf_putc(out, '{');
    output_json_member(out, "action", is_change ? action_name(finding->action) : NULL);
    for (enum log_field field = 0; field < FIELD_COUNT; field++)
        output_json_member(out, log_field_name(field), finding->fields[field]);
    if (is_change) {
        buf_printf(out, ", \"propagate_at_launch\": %s", finding->launch ? "true" : "false");
    } else {
        CLEANUP(buf_done) struct buf message = {0};
        buf_puts(&message, finding->type == FINDING_FAILURE ? "cannot " : "");
        finding_describe(&message, finding, 1);
        output_json_member(out, "message", message.data);
    }
    buf_putc(out, '}');
}

void report_print_json_list(const struct findings *findings, struct buf *out)
{
    buf_putc(out, '[');
    VEC_EACH (finding, findings) {
        buf_puts(out, finding == findings->items ? "\n    " : ",\n    ");
        print_entry(*finding, out);
    }
    buf_puts(out, findings->len ? "\n  ]" : "]");
}

void report_print_json(const struct report *report, struct buf *out)
{
    buf_puts(out, "{\n  \"version\": 1,\n  \"changes\": ");
    report_print_json_list(&report->changes, out);
    buf_puts(out, ",\n  \"skipped\": ");
    report_print_json_list(&report->skipped, out);
    buf_puts(out, ",\n  \"errors\": ");
    report_print_json_list(&report->errors, out);
    buf_puts(out, "\n}\n");
}
