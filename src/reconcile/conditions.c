#include "ekstagd/reconcile/conditions.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/fleet.h"

#define REMINDER_INTERVAL 3600.0

static bool same_field(const struct finding *left, const struct finding *right, enum log_field field)
{
    return str_eq(left->fields[field], right->fields[field]);
}

static bool same_condition(const struct finding *left, const struct finding *right)
{
    return left->type == right->type && left->resource_type == right->resource_type &&
           same_field(left, right, FIELD_KEY) && str_eq(left->subject, right->subject) &&
           (left->resource_type != RESOURCE_ASG || same_field(left, right, FIELD_RESOURCE)) &&
           (left->type != FINDING_SKIPPED ||
            (left->skipped == right->skipped && same_field(left, right, FIELD_SOURCE)));
}

/* A new request id or a reworded message is no change. */
static bool same_news(const struct finding *left, const struct finding *right)
{
    return same_field(left, right, FIELD_OLD) && same_field(left, right, FIELD_NEW) &&
           same_field(left, right, FIELD_REASON) && same_field(left, right, FIELD_CODE);
}

static struct condition *find(const struct conditions *conditions, const struct finding *finding)
{
    VEC_EACH (condition, conditions)
        if (same_condition(condition->finding, finding))
            return condition;
    return NULL;
}

void conditions_note(struct conditions *conditions, const struct finding *finding)
{
    struct condition *condition = find(conditions, finding);
    if (!condition)
        condition = VEC_PUSH(conditions);
    if (condition->noted++ > 0)
        return;

    if (condition->finding && !same_news(condition->finding, finding))
        condition->logged_at = 0;
    free(condition->finding);
    condition->finding = finding_copy(finding);
}

void conditions_visit(void *context, const struct finding *finding)
{
    conditions_note(context, finding);
}

void conditions_keep(struct conditions *conditions, const struct finding *finding)
{
    struct condition *condition = find(conditions, finding);
    if (condition)
        condition->kept = true;
}

void conditions_keep_all_but_failures(struct conditions *conditions)
{
    VEC_EACH (condition, conditions)
        condition->kept |= condition->finding->type != FINDING_FAILURE;
}

static void log_start(const struct condition *condition, const struct fleet_options *options)
{
    const struct finding *finding = condition->finding;
    size_t count = condition->resources;
    bool is_news = condition->logged_at == 0;
    switch (finding->type) {
    case FINDING_PENDING:
        if (is_news && options->drifted)
            options->drifted(options->context, finding, count);
        finding_log(finding, LEVEL_WARNING, "drift.detected", "", count);
        break;
    case FINDING_CONTESTED:
        if (is_news)
            finding_log(finding, LEVEL_WARNING, "tag.contested", "", count);
        break;
    case FINDING_UNREADABLE_HINTS:
        finding_log(finding, LEVEL_WARNING, "hints.unreadable", "no hints from ", count);
        break;
    case FINDING_FAILURE:
        finding_log(finding, LEVEL_ERROR, "sync.failed", "cannot ", count);
        break;
    default:
        finding_log(finding, finding->skipped == SKIP_PROTECTED ? LEVEL_DEBUG : LEVEL_WARNING, "tag.skipped", "",
                    count);
    }
}

static void log_end(const struct condition *condition)
{
    struct finding finding = *condition->finding;
    finding.detail = finding.fields[FIELD_REQUEST_ID] = NULL;
    if (finding.type == FINDING_PENDING)
        finding_log(&finding, LEVEL_INFO, "drift.resolved", "no longer so: ", condition->resources);
    else if (finding.type == FINDING_FAILURE)
        finding_log(&finding, LEVEL_INFO, "sync.recovered", "no longer failing to ", condition->resources);
}

/* Nodes come and go, so their number is news only when it has doubled. */
static bool is_worth_logging(const struct condition *condition, double now)
{
    return condition->logged_at == 0 || now - condition->logged_at >= REMINDER_INTERVAL ||
           condition->resources >= 2 * condition->resources_logged;
}

void conditions_close_round(struct conditions *conditions, struct fleet *fleet)
{
    double now = loop_now(fleet->loop);
    for (size_t i = 0; i < conditions->len;) {
        struct condition *condition = &conditions->items[i];
        if (!condition->noted && !condition->kept) {
            log_end(condition);
            free(condition->finding);
            VEC_REMOVE(conditions, i);
            continue;
        }
        if (condition->noted) {
            condition->resources = condition->finding->resource_type == RESOURCE_ASG ? 1 : condition->noted;
            if (is_worth_logging(condition, now)) {
                log_start(condition, &fleet->options);
                condition->logged_at = now;
                condition->resources_logged = condition->resources;
            }
        }
        condition->noted = 0;
        condition->kept = false;
        i++;
    }
}

void conditions_done(struct conditions *conditions)
{
    VEC_EACH (condition, conditions)
        free(condition->finding);
    VEC_FREE(conditions);
}
