#include "ekstagd/state/finding.h"

#include "ekstagd/base/text.h"

#include <string.h>

static const char *fallback_of(const struct desired_tag *tag)
{
    if (tag->passed_over)
        return tag->is_the_clusters ? "from the cluster, as an earlier source's value is not allowed"
                                    : "an earlier source's value is not allowed";
    if (tag->is_last_resort)
        return "the default";
    return tag->is_the_clusters ? "from the cluster" : NULL;
}

struct finding finding_of_change(struct finding where, enum finding_type type, const struct change *change)
{
    where.type = type;
    where.action = change->action;
    where.skipped = change->skipped;
    where.was_owned = change->was_owned;
    where.fields[FIELD_KEY] = change->key;
    where.fields[FIELD_REASON] = skip_reason_name(change->skipped);
    if (change->old) {
        where.fields[FIELD_OLD] = change->old->value;
        where.launch = where.old_launch = change->old->launch;
    }
    if (change->new && change->action == ACTION_RELEASE) {
        where.fields[FIELD_OLD] = change->new->value;
        where.launch = where.old_launch = change->new->launch;
    } else if (change->new) {
        where.fields[FIELD_NEW] = change->new->value;
        where.fields[FIELD_SOURCE] = change->new->source == SOURCE_NONE ? NULL : source_name(change->new->source);
        where.launch = change->new->launch;
        where.fallback = change->skipped ? NULL : fallback_of(change->new);
    } else if (change->action == ACTION_ADOPT) {
        where.fields[FIELD_NEW] = where.fields[FIELD_OLD];
    }
    return where;
}

struct finding finding_of_error(struct finding where, const char *subject, const struct error *error)
{
    where.type = FINDING_FAILURE;
    where.subject = subject;
    where.call = error->call;
    where.error_kind = error->kind;
    where.detail = error->message;
    where.fields[FIELD_CODE] = *error->code ? error->code : NULL;
    where.fields[FIELD_REQUEST_ID] = *error->request_id ? error->request_id : NULL;
    return where;
}

void finding_visit_error(finding_fn *visit, void *context, struct finding where, const char *subject,
                         const struct error *error)
{
    if (!error)
        return;
    struct finding finding = finding_of_error(where, subject, error);
    visit(context, &finding);
}

static size_t size_of_text(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static void move_text(const char **text, char **space)
{
    size_t size = size_of_text(*text);
    if (*text)
        *text = memcpy(*space, *text, size);
    *space += size;
}

struct finding *finding_copy(const struct finding *finding)
{
    size_t size = sizeof *finding + size_of_text(finding->detail) + size_of_text(finding->namespace) +
                  size_of_text(finding->made_for);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        size += size_of_text(finding->fields[i]);

    struct finding *copy = xmalloc(size);
    *copy = *finding;
    char *space = (char *)(copy + 1);
    move_text(&copy->detail, &space);
    move_text(&copy->namespace, &space);
    move_text(&copy->made_for, &space);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        move_text(&copy->fields[i], &space);
    return copy;
}

static void describe_change(struct buf *out, const struct finding *finding)
{
    const char *key = finding->fields[FIELD_KEY], *old = finding->fields[FIELD_OLD], *new = finding->fields[FIELD_NEW];
    if (finding->type != FINDING_WRITTEN) {
        if (finding->action == ACTION_ADD)
            buf_printf(out, "%s=%s is missing", key, new);
        else if (finding->action == ACTION_REMOVE)
            buf_printf(out, "%s=%s is no longer wanted", key, old);
        else if (finding->action == ACTION_ADOPT)
            buf_printf(out, "%s=%s is not owned yet", key, old);
        else if (finding->action == ACTION_RELEASE)
            buf_printf(out, "%s=%s is still owned", key, old ? old : new);
        else if (strcmp(old, new) == 0)
            buf_printf(out, "%s=%s has the wrong launch flag", key, old);
        else
            buf_printf(out, "%s is \"%s\" and should be \"%s\"", key, old, new);
    } else if (finding->action == ACTION_UPDATE) {
        buf_printf(out, "%s=%s -> %s", key, old, new);
    } else {
        buf_printf(out, "%s=%s", key, new ? new : old);
    }
}

static void describe_place(struct buf *out, const struct finding *finding, size_t count)
{
    if (count > 1)
        buf_printf(out, " on %zu %s", count, resource_type_name(finding->resource_type));
    else if (finding->fields[FIELD_RESOURCE])
        buf_printf(out, " on %s", finding->fields[FIELD_RESOURCE]);
}

const char *finding_explain_skip(const struct finding *skip)
{
    return skip->detail && skip->skipped != SKIP_REFUSED ? skip->detail : skip_reason_meaning(skip->skipped);
}

void finding_describe(struct buf *out, const struct finding *finding, size_t count)
{
    const char *key = finding->fields[FIELD_KEY];
    if (finding->type == FINDING_WARNING) {
        buf_puts(out, finding->detail);
        return;
    }
    if (finding->type == FINDING_WRITTEN || finding->type == FINDING_PENDING ||
        (finding->skipped == SKIP_CONFLICT && finding->fields[FIELD_NEW]))
        describe_change(out, finding);
    else if (finding->type == FINDING_FAILURE)
        buf_printf(out, "%s%s%s", finding->subject, key ? " " : "", key ? key : "");
    else
        buf_puts(out, key ? key : finding->subject);
    describe_place(out, finding, count);

    if (finding->skipped)
        buf_printf(out, ": %s", finding_explain_skip(finding));
    if (finding->detail && (!finding->skipped || finding->skipped == SKIP_REFUSED))
        buf_printf(out, ": %s", finding->detail);
}

static struct log_detail boolean_detail(const char *name, bool value)
{
    return (struct log_detail){name, value ? "true" : "false", true};
}

void finding_change_details(const struct finding *change, const char *owner, struct log_detail details[CHANGE_DETAILS])
{
    *details++ = (struct log_detail){"type", resource_type_name(change->resource_type), false};
    *details++ = (struct log_detail){"owner", owner, false};
    *details++ = boolean_detail("propagate_at_launch", change->launch);
    if (change->fields[FIELD_OLD]) {
        *details++ = boolean_detail("old_propagate_at_launch", change->old_launch);
        *details++ = boolean_detail("old_owned", change->was_owned);
    }
    if (change->is_former_disk)
        *details++ = boolean_detail("former_disk", true);
    *details = (struct log_detail){0};
}

static void log_as(struct event event, const struct finding *finding, const char *lead)
{
    if (!log_wants(event.level) && !event.is_change)
        return;
    CLEANUP(buf_done) struct buf message = {0};
    buf_puts(&message, lead);
    finding_describe(&message, finding, event.resources);

    event.message = message.data;
    memcpy(event.fields, finding->fields, sizeof event.fields);
    if (event.resources > 1)
        event.fields[FIELD_RESOURCE] = NULL;
    log_event(&event);
}

void finding_log_change(const struct finding *change, const char *owner, const char *const *ids, size_t count)
{
    struct log_detail details[1 + CHANGE_DETAILS] = {{"action", action_name(change->action), false}};
    finding_change_details(change, owner, &details[change->certainty != CHANGE_CONFIRMED]);
    struct event event = {.level = LEVEL_INFO, .resources = count, .ids = ids, .details = details, .is_change = true};
    AUTO_FREE char *lead = NULL;
    switch (change->certainty) {
    case CHANGE_CONFIRMED:
        event.name = action_event_name(change->action);
        break;
    case CHANGE_UNCONFIRMED:
        event.name = "tag.unconfirmed";
        lead = xasprintf("no confirmation of the call to %s ", action_name(change->action));
        break;
    case CHANGE_ANNOUNCED:
        event.name = "tag.overwriting";
        event.ignores_level = true;
        break;
    }
    log_as(event, change, lead ? lead : "");
}

void finding_log(const struct finding *finding, enum log_level level, const char *name, const char *lead, size_t count)
{
    log_as((struct event){.level = level, .name = name, .resources = count}, finding, lead);
}
