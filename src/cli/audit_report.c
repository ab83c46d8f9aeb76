#include "ekstagd/cli/audit_report.h"

#include "ekstagd/cli/output.h"
#include "ekstagd/cli/prose.h"

static void print_flaw(const struct flaw *flaw, struct buf *out)
{
    AUTO_FREE char *title = xasprintf("%s: %s%s%s", flaw_reason_name(flaw->reason), flaw->key,
                                      flaw->value ? "=" : " is missing", flaw->value ? flaw->value : "");
    AUTO_FREE char *fix = xasprintf("Fix: %s", flaw->fix);
    buf_puts(out, "  ");
    output_paint(out, COLOUR_YELLOW, title);
    buf_putc(out, '\n');
    prose_paragraph(out, 4, flaw->message);
    prose_paragraph(out, 4, fix);
}

static void print_count(const struct audit_report *report, size_t findings, struct buf *out)
{
    size_t errors = report->pass.errors.len;
    if (findings > 0)
        buf_printf(out, "%zu finding%s in %zu of ", findings, prose_plural(findings), report->flawed_groups);
    else
        buf_puts(out, "No findings in ");
    buf_printf(out, "%zu group%s", report->groups, prose_plural(report->groups));
    if (report->autoscaler_minor)
        buf_printf(out, ", for cluster-autoscaler 1.%u", report->autoscaler_minor);
    else
        buf_puts(out, ", for cluster-autoscaler 1.31 or later (see --autoscaler-version)");
    if (errors > 0)
        buf_printf(out, "; %zu error%s, so not everything was judged", errors, prose_plural(errors));
    buf_puts(out, ".\n");
}

void audit_print_text(const struct audit_report *report, struct buf *out)
{
    size_t findings = 0;
    VEC_EACH (asg, &report->asgs) {
        prose_heading(out, &asg->place, asg->place.fields[FIELD_RESOURCE], report->pass.many_targets);
        VEC_EACH (flaw, &asg->flaws)
            print_flaw(flaw, out);
        buf_putc(out, '\n');
        findings += asg->flaws.len;
    }
    if (findings > 0) {
        prose_paragraph(out, 0,
                        "The autoscaler reads changed tags within about a minute. But once it has seen a node of a "
                        "group, it goes by that node's labels and taints, so it may need a restart to heed a fix.");
        buf_putc(out, '\n');
    }
    print_count(report, findings, out);
}

static void print_entry(const struct finding *place, const struct flaw *flaw, struct buf *out)
{
    struct finding entry = *place;
    entry.fields[FIELD_KEY] = flaw->key;
    entry.fields[FIELD_OLD] = flaw->value;
    entry.fields[FIELD_REASON] = flaw_reason_name(flaw->reason);
    buf_putc(out, '{');
    for (enum log_field field = 0; field < FIELD_COUNT; field++)
        output_json_member(out, log_field_name(field), entry.fields[field]);
    output_json_member(out, "message", flaw->message);
    output_json_member(out, "fix", flaw->fix);
    buf_putc(out, '}');
}

void audit_print_json(const struct audit_report *report, struct buf *out)
{
    const char *separator = "\n    ";
    buf_puts(out, "{\n  \"version\": 1,\n  \"findings\": [");
    VEC_EACH (asg, &report->asgs) {
        VEC_EACH (flaw, &asg->flaws) {
            buf_puts(out, separator);
            print_entry(&asg->place, flaw, out);
            separator = ",\n    ";
        }
    }
    buf_puts(out, report->asgs.len ? "\n  ],\n  \"errors\": " : "],\n  \"errors\": ");
    report_print_json_list(&report->pass.errors, out);
    buf_puts(out, "\n}\n");
}
