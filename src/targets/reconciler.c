#include "ekstagd/targets/reconciler.h"

#include "ekstagd/base/text.h"
#include "ekstagd/targets/bill.h"
#include "ekstagd/targets/checkup/checkup.h"
#include "ekstagd/targets/checkup/reads.h"
#include "ekstagd/targets/scope_warnings.h"
#include "ekstagd/targets/wakeups.h"

/* A hundred accounts may be entered in a second, and each update looks at every connection. */
#define UPDATE_DELAY_FOR_EACH_CONNECTION 2e-5

struct reconciler {
    struct connection_common common;
    struct connections connections;
    struct wakeups wakeups;
    struct timer *update_timer;
    bool update_is_due;
    struct checkup *checkup;
    bool is_checking;
};

bool reconciler_is_idle(const struct reconciler *reconciler)
{
    return !reconciler->update_is_due && !reconciler->is_checking && connections_are_idle(&reconciler->connections);
}

bool reconciler_is_writing(const struct reconciler *reconciler)
{
    return reconciler->common.targets.counts.in_flight > 0;
}

static void on_idle(void *context)
{
    const struct reconciler *reconciler = context;
    const struct reconciler_options *options = &reconciler->common.targets.options;
    if (options->once && options->finished && reconciler_is_idle(reconciler))
        options->finished(options->context);
}

static void update(void *context)
{
    struct reconciler *reconciler = context;
    reconciler->update_is_due = false;
    connections_update(&reconciler->connections);
    on_idle(reconciler);
}

static void on_located(void *context)
{
    struct reconciler *reconciler = context;
    if (!reconciler->update_is_due)
        loop_timer_start(reconciler->update_timer,
                         UPDATE_DELAY_FOR_EACH_CONNECTION * (double)reconciler->connections.len);
    reconciler->update_is_due = true;
}

static bool configure(struct reconciler *reconciler, const struct config *config, struct error *error)
{
    if (!connections_configure(&reconciler->connections, config, error))
        return false;
    wakeups_configure(&reconciler->wakeups);
    return true;
}

struct reconciler *reconciler_new(struct loop *loop, struct transport *transport, const struct config *config,
                                  const struct reconciler_options *options, struct error *error)
{
    struct reconciler *reconciler = NEW(struct reconciler);
    reconciler->common = (struct connection_common){.targets = {.loop = loop,
                                                                .transport = transport,
                                                                .config = config,
                                                                .options = *options,
                                                                .began = loop_now(loop),
                                                                .context = reconciler,
                                                                .went_idle = on_idle},
                                                    .identities = {loop, transport},
                                                    .located = on_located};
    reconciler->wakeups.connections = &reconciler->connections;
    reconciler->connections.common = &reconciler->common;
    reconciler->update_timer = loop_timer_new(loop, update, reconciler);
    if (configure(reconciler, config, error))
        return reconciler;
    reconciler_free(reconciler);
    return NULL;
}

bool reconciler_reconfigure(struct reconciler *reconciler, const struct config *config, struct error *error)
{
    if (!str_eq(config->owner, reconciler->common.targets.config->owner))
        return error_set(error,
                         "owner cannot change while running (from \"%s\" to \"%s\"), since that would strand its "
                         "tags; run `ekstagd purge` and restart",
                         reconciler->common.targets.config->owner, config->owner);
    reconciler->common.reconfigured = true;
    CLEANUP(holdings_done) struct holdings holdings = {0};
    scope_note_holdings(&reconciler->connections, &holdings);
    if (!configure(reconciler, config, error))
        return false;
    scope_warn_of_stranded(&reconciler->connections, &holdings);
    return true;
}

bool reconciler_has_compared_all(const struct reconciler *reconciler)
{
    VEC_EACH (connection, &reconciler->connections)
        if ((*connection)->target ? !(*connection)->target->loss_limit.all_compared
                                  : !connection_is_located(*connection))
            return false;
    VEC_EACH (discovery, &reconciler->connections.discoveries)
        if (!discovery_is_idle(*discovery))
            return false;
    return !reconciler->update_is_due;
}

size_t reconciler_warn_of_unmatched(const struct reconciler *reconciler)
{
    return scope_warn_of_unmatched(&reconciler->connections);
}

void reconciler_free(struct reconciler *reconciler)
{
    if (!reconciler)
        return;
    checkup_free(reconciler->checkup);
    wakeups_done(&reconciler->wakeups);
    connections_done(&reconciler->connections);
    VEC_FREE(&reconciler->common.identities);
    loop_timer_free(reconciler->update_timer);
    free(reconciler);
}

void reconciler_status(const struct reconciler *reconciler, struct status *status)
{
    const struct common *common = &reconciler->common.targets;
    *status = (struct status){.dry_run = common->options.mode.dry_run, .counts = common->counts};
    wakeups_status(&reconciler->wakeups, &status->queue);
    VEC_EACH (connection, &reconciler->connections)
        status_add_connection(status, *connection);
    VEC_EACH (discovery, &reconciler->connections.discoveries)
        status_add_discovery(status, *discovery);
}

void reconciler_each_group(const struct reconciler *reconciler, group_view_fn *visit, void *context)
{
    VEC_EACH (connection, &reconciler->connections)
        status_visit_groups(*connection, visit, context);
}

void reconciler_check_scope(const struct reconciler *reconciler, finding_fn *visit, void *context)
{
    const struct reconciler_options *options = &reconciler->common.targets.options;
    if (options->once && !options->mode.only_cluster && !options->mode.only_group && options->mode.only.len == 0)
        scope_check_for_clusters(&reconciler->connections, visit, context);
}

void reconciler_each_finding(const struct reconciler *reconciler, finding_fn *visit, void *context)
{
    reconciler_check_scope(reconciler, visit, context);
    wakeups_findings(&reconciler->wakeups, visit, context);
    VEC_EACH (discovery, &reconciler->connections.discoveries)
        discovery_findings(*discovery, visit, context);
    VEC_EACH (connection, &reconciler->connections)
        status_visit_findings(*connection, visit, context);
}

void reconciler_take_bill(const struct reconciler *reconciler, const struct bill_sink *sink)
{
    VEC_EACH (connection, &reconciler->connections)
        bill_take(*connection, sink);
}

void reconciler_explain(const struct reconciler *reconciler, const char *id, whose_fn *visit, void *context)
{
    VEC_EACH (connection, &reconciler->connections)
        bill_explain(*connection, id, visit, context);
}

void reconciler_each_leftover(const struct reconciler *reconciler, leftover_fn *visit, void *context)
{
    VEC_EACH (connection, &reconciler->connections)
        if ((*connection)->target)
            VEC_EACH (past, &(*connection)->target->leftovers.found)
                visit(context, *past);
}

static void on_checked(void *context)
{
    struct reconciler *reconciler = context;
    reconciler->is_checking = false;
    on_idle(reconciler);
}

static void add_scope_failure(void *context, const struct finding *failure)
{
    checkup_add_failure(context, failure, NULL);
}

void reconciler_start_checkup(struct reconciler *reconciler, struct checks *checks)
{
    reconciler_check_scope(reconciler, add_scope_failure, checks);
    reconciler->is_checking = true;
    reconciler->checkup = checkup_start(&reconciler->connections, checks, on_checked, reconciler);
}
