#include "ekstagd/targets/wakeups.h"

#include "ekstagd/aws/context.h"
#include "ekstagd/base/text.h"
#include "ekstagd/queue/reader.h"
#include "ekstagd/targets/event_reads.h"

#include <sys/param.h>

static const struct common *common_of(const struct wakeups *wakeups)
{
    return &wakeups->connections->common->targets;
}

/* A target that has seen no ARN yet does not know its account, and may be meant. */
static struct target *target_at(const struct wakeups *wakeups, const char *account, const char *region)
{
    struct target *unsure = NULL;
    VEC_EACH (connection, wakeups->connections) {
        struct target *target = (*connection)->target;
        if (!target || !str_eq(target->env.region, region))
            continue;
        if (str_eq(target->env.account, account))
            return target;
        unsure = target->env.account ? unsure : target;
    }
    return unsure;
}

static bool on_wakeup(void *context, const struct wakeup *wakeup)
{
    struct target *target = target_at(context, wakeup->account, wakeup->region);
    return target && event_reads_start(target, wakeup);
}

static enum message_outcome take_message(struct wakeups *wakeups, const struct message *message, double queued_at)
{
    const struct target *target = target_at(wakeups, message->account, message->region);
    if (!target)
        return MESSAGE_OUT_OF_SCOPE;
    enum message_outcome first = MESSAGE_OUTCOME_COUNT;
    VEC_EACH (subject, &message->subjects) {
        enum message_outcome outcome = event_reads_judge(target, message, subject);
        if (outcome == MESSAGE_ACCEPTED)
            outcome = debouncer_add(wakeups->debouncer, message, subject, queued_at);
        first = MIN(first, outcome);
    }
    return first;
}

static void on_message(void *context, const char *body, double queued_at)
{
    struct wakeups *wakeups = context;
    CLEANUP(message_done) struct message message = {0};
    enum message_outcome outcome = message_parse(&message, body, common_of(wakeups)->config->queue.account);
    if (outcome == MESSAGE_ACCEPTED)
        outcome = take_message(wakeups, &message, queued_at);
    wakeups->messages[outcome]++;

    const struct subject *subject = message.subjects.items;
    log_message(LEVEL_DEBUG, "queue.message", "%s%s%s", message_outcome_name(outcome), subject ? ": " : "",
                !subject        ? ""
                : subject->name ? subject->name
                                : subject->cluster);
}

static const struct error *error_of(const struct wakeups *wakeups)
{
    return wakeups->reader ? queue_reader_error(wakeups->reader) : wakeups->unusable;
}

void wakeups_findings(const struct wakeups *wakeups, finding_fn *visit, void *context)
{
    const struct error *error = error_of(wakeups);
    if (!error)
        return;
    struct finding place = {
        .fields = {
            [FIELD_ACCOUNT] = common_of(wakeups)->config->queue.account, [FIELD_REGION] = wakeups->caller.region}};
    struct finding finding = finding_of_error(place, "read the queue", error);
    AUTO_FREE char *detail = xasprintf("%s: %s", wakeups->url, error->message);
    finding.detail = detail;
    visit(context, &finding);
}

static void log_conditions(void *context)
{
    struct wakeups *wakeups = context;
    const struct common *common = common_of(wakeups);
    wakeups_findings(wakeups, conditions_visit, &wakeups->conditions);
    conditions_close_round(&wakeups->conditions, loop_now(common->loop), &common->options);
}

void queue_caller_close(struct queue_caller *caller, struct connection_common *common)
{
    aws_client_free(TAKE(caller->client));
    identity_release(&common->identities, TAKE(caller->identity));
    free(TAKE(caller->region));
}

static void close_queue(struct wakeups *wakeups)
{
    queue_reader_free(TAKE(wakeups->reader));
    queue_caller_close(&wakeups->caller, wakeups->connections->common);
    free(TAKE(wakeups->unusable));
    free(TAKE(wakeups->url));
}

static const char *region_of(const struct config *config, struct identity *identity)
{
    const struct strvec *named = &config->targets.items[0].regions;
    if (config->queue.region)
        return config->queue.region;
    return named->len ? named->items[0] : aws_session_context(identity->session)->settings.region;
}

bool queue_caller_open(struct queue_caller *caller, struct connection_common *common, struct error *error)
{
    const struct config *config = common->targets.config;
    caller->identity =
        identity_get(&common->identities, &(struct identity_names){.profile = config->targets.items[0].profile}, error);
    if (!caller->identity)
        return false;
    caller->region = xstrdup(region_of(config, caller->identity));
    if (!caller->region)
        return error_set(error, "its host names no region: give --region, or set region or AWS_REGION");
    caller->client = aws_client_new(caller->identity->session, caller->region, &queue_reader_limits, error);
    return caller->client != NULL;
}

static bool open_queue(struct wakeups *wakeups, const struct config *config, struct error *error)
{
    struct connection_common *common = wakeups->connections->common;
    wakeups->url = xstrdup(config->queue.text);
    wakeups->serial = ++common->last_serial;
    if (!queue_caller_open(&wakeups->caller, common, error))
        return false;
    if (!wakeups->debouncer)
        wakeups->debouncer = debouncer_new(common->targets.loop, on_wakeup, wakeups);
    wakeups->reader = queue_reader_new(wakeups->caller.client, wakeups->url,
                                       &(struct queue_listener){on_message, log_conditions, wakeups});
    return true;
}

static bool is_unchanged(const struct wakeups *wakeups, const struct config *config)
{
    return wakeups->reader && str_eq(wakeups->url, config->queue.text) &&
           str_eq(wakeups->caller.identity->profile, config->targets.items[0].profile) &&
           str_eq(wakeups->caller.region, region_of(config, wakeups->caller.identity));
}

void wakeups_configure(struct wakeups *wakeups)
{
    const struct common *common = common_of(wakeups);
    struct error error;
    if (common->options.once || common->options.mode.dry_run || is_unchanged(wakeups, common->config))
        return;
    close_queue(wakeups);
    if (common->config->queue.text && !open_queue(wakeups, common->config, &error))
        error_store(&wakeups->unusable, &error);
    log_conditions(wakeups);
}

void wakeups_status(const struct wakeups *wakeups, struct queue_status *status)
{
    *status =
        (struct queue_status){.url = wakeups->url,
                              .account = common_of(wakeups)->config->queue.account,
                              .region = wakeups->caller.region,
                              .error = error_of(wakeups),
                              .messages = wakeups->serial ? wakeups->messages : NULL,
                              .serial = wakeups->serial,
                              .requests = wakeups->caller.client ? aws_client_stats(wakeups->caller.client) : NULL};
}

void wakeups_done(struct wakeups *wakeups)
{
    close_queue(wakeups);
    debouncer_free(wakeups->debouncer);
    conditions_done(&wakeups->conditions);
}
