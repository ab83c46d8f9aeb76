/* undo: a single pass whose plans come from a history, and not from the sources. */
#include "ekstagd/base/text.h"
#include "ekstagd/cli/commands/sync.h"
#include "ekstagd/cli/history_reader.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/core/inheritance.h"
#include "ekstagd/core/needs.h"

#include <errno.h>
#include <string.h>

struct undo {
    struct sync sync; /* first, so that its callback finds the rest */
    struct history_reading reading;
    bool *found; /* for each resource of the history */
    bool has_leftovers;
};

static bool read_input(const char *path, struct history_reading *reading, struct error *error)
{
    bool is_stdin = str_eq(path, "-");
    FILE *input = is_stdin ? stdin : fopen(path, "re");
    if (!input)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    bool good = history_read(input, reading, error);
    if (!is_stdin)
        fclose(input);
    return good ||
           error_set(error, "nothing was undone from %s: %s", is_stdin ? "standard input" : path, error->message);
}

/* An Auto Scaling group's nodes may have been launched with its tags, and a snapshot's disk may have left its node. */
static unsigned types_to_reach(const struct past_resource *resource)
{
    if (resource->place.type == RESOURCE_SNAPSHOT)
        return RUNNING_BIT(RESOURCE_SNAPSHOT) | RUNNING_BIT(RESOURCE_PERSISTENT_VOLUME);
    if (resource->place.type != RESOURCE_ASG)
        return types_named(resource_type_name(resource->place.type));
    VEC_EACH (reversal, &resource->reversals)
        if (inheritance_follows_from(reversal))
            return RUNNING_BIT(RESOURCE_INSTANCE);
    return 0;
}

static char origin[] = "undo";

static struct policy_layer *added_rule(struct policy_rules *rules, enum group_kind kind, const char *cluster)
{
    VEC_EACH (rule, &rules->groups)
        if (rule->origin == origin && rule->kind == kind && str_eq(rule->cluster_glob, cluster))
            return rule;
    struct policy_layer *rule = VEC_PUSH(&rules->groups);
    *rule = (struct policy_layer){.origin = origin,
                                  .kind = kind,
                                  .cluster_glob = (char *)cluster,
                                  .running_origin = origin,
                                  .attached_volumes = true,
                                  .attached_volumes_origin = origin};
    return rule;
}

/*
 * The good file may lack the `running` that the bad one had, so a rule is added for each cluster and kind, to list the
 * types that were changed. The result borrows from both, and owns its array of rules alone.
 */
static struct policy_rules rules_that_reach(const struct change_history *history, const struct policy_rules *configured)
{
    struct policy_rules rules = {.defaults = configured->defaults};
    VEC_EACH (rule, &configured->groups)
        *VEC_PUSH(&rules.groups) = *rule;
    VEC_EACH (resource, &history->resources)
        added_rule(&rules, resource->place.kind, resource->place.cluster)->running |= types_to_reach(resource);

    /* A disk may have outlived its node. It is then the cluster's, which the role may not be allowed to read. */
    for (size_t i = configured->groups.len; i < rules.groups.len; i++) {
        const struct policy_layer rule = rules.groups.items[i];
        if ((rule.running & RUNNING_BIT(RESOURCE_VOLUME)) && needs_reads_cluster(&rules, rule.cluster_glob))
            added_rule(&rules, KIND_CLUSTER, rule.cluster_glob)->running |= RUNNING_BIT(RESOURCE_PERSISTENT_VOLUME);
    }
    return rules;
}

static void note_found(void *context, const struct group_view *group)
{
    struct undo *undo = context;
    const struct change_history *history = &undo->reading.history;
    struct history_place place = {.account = group->place.fields[FIELD_ACCOUNT],
                                  .region = group->place.fields[FIELD_REGION],
                                  .cluster = group->cluster,
                                  .kind = group->kind};
    VEC_EACH (resource, &group->resources) {
        place.resource = resource->id;
        const struct past_resource *past = resource->desired ? history_find(history, &place) : NULL;
        if (past)
            undo->found[past - history->resources.items] = true;
    }
}

static void skip_as_not_found(struct plan_output *report, const struct past_resource *resource)
{
    const struct history_place *place = &resource->place;
    struct finding skip = {.type = FINDING_SKIPPED,
                           .skipped = SKIP_NOT_FOUND,
                           .resource_type = place->type,
                           .fields = {[FIELD_ACCOUNT] = place->account,
                                      [FIELD_REGION] = place->region,
                                      [FIELD_CLUSTER] = place->cluster,
                                      [FIELD_GROUP] = place->group,
                                      [FIELD_KIND] = group_kind_name(place->kind),
                                      [FIELD_RESOURCE] = place->resource,
                                      [FIELD_REASON] = skip_reason_name(SKIP_NOT_FOUND)}};
    VEC_EACH (reversal, &resource->reversals) {
        skip.fields[FIELD_KEY] = reversal->key;
        skip.fields[FIELD_NEW] = reversal->before.value;
        plan_output_add(report, &skip);
    }
}

static bool is_in_scope(const struct status *status, const struct history_place *place)
{
    VEC_EACH (target, &status->targets) {
        if (!str_eq(target->region, place->region) || (target->account && !str_eq(target->account, place->account)))
            continue;
        VEC_EACH (cluster, &target->clusters)
            if (str_eq(cluster->name, place->cluster))
                return true;
    }
    return false;
}

static void note_leftover(void *context, const struct past_resource *resource)
{
    struct undo *undo = context;
    const struct history_place *place = &resource->place;
    const struct finding where = {.resource_type = place->type, .fields[FIELD_RESOURCE] = place->resource};
    plan_output_warn(&undo->sync.report, where, "out_of_scope",
                     "%s is still there with tags to undo, but has left the groups that undo reaches; "
                     "\"ekstagd explain\" says whose it is now. Bring it back, or set its skipped tags by hand",
                     place->resource);
    undo->has_leftovers = true;
}

/* False if some resource was not even looked for, or is there and out of reach. */
static bool report_missing(struct undo *undo, const struct reconciler *reconciler)
{
    const struct change_history *history = &undo->reading.history;
    CLEANUP(status_done) struct status status;
    reconciler_status(reconciler, &status);
    reconciler_each_group(reconciler, note_found, undo);
    CLEANUP(strvec_done) struct strvec unreached = {0};
    VEC_EACH (resource, &history->resources) {
        const struct history_place *place = &resource->place;
        if (undo->found[resource - history->resources.items])
            continue;
        skip_as_not_found(&undo->sync.report, resource);
        AUTO_FREE char *cluster = xasprintf("%s/%s/%s", place->account, place->region, place->cluster);
        if (!is_in_scope(&status, place) && strvec_add_sorted(&unreached, cluster))
            plan_output_warn(&undo->sync.report, (struct finding){0}, "out_of_scope",
                             "nothing was undone in %s, which is not among the clusters that were read", cluster);
    }
    reconciler_each_leftover(reconciler, note_leftover, undo);
    return unreached.len == 0 && !undo->has_leftovers;
}

static enum exit_status review(struct sync *sync, const struct reconciler *reconciler)
{
    struct undo *undo = (struct undo *)sync;
    const struct gaps *gaps = &undo->reading.gaps;
    bool is_whole = report_missing(undo, reconciler);
    for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
        if (gaps->of[gap].count == 0)
            continue;
        plan_output_warn(&sync->report, (struct finding){0}, gap_name(gap),
                         "the input has a gap, at line %zu (%zu in all): %s", gaps->of[gap].first_line,
                         gaps->of[gap].count, gap_meaning(gap));
        is_whole = false;
    }
    return is_whole ? STATUS_OK : STATUS_FAILED;
}

/* The file that pauses the daemon is the nearest to hand, and would have every change skipped. */
static bool is_unpaused(const struct config *config, const struct change_history *history, struct error *error)
{
    VEC_EACH (resource, &history->resources)
        if (glob_match_any(&config->paused, resource->place.cluster))
            return error_set(
                error, "nothing was undone, because \"paused\" covers the cluster %s; give undo a file without it",
                resource->place.cluster);
    return true;
}

static struct strvec clusters_in_scope(const struct config *config, const struct selection *only)
{
    struct strvec globs = {0};
    VEC_EACH (selector, only)
        if (!str_eq(selector->globs[SELECT_CLUSTER], "*"))
            strvec_add(&globs, selector->globs[SELECT_CLUSTER]);
    if (only->len == 0 || globs.len < only->len)
        VEC_EACH (target, &config->targets)
            VEC_EACH (glob, &target->clusters)
                strvec_add(&globs, *glob);
    return globs;
}

enum exit_status command_undo(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct undo undo = {.sync = {invocation, .mode = {.dry_run = options->dry_run, .undo = &undo.reading.history},
                                 .report.is_undo = true, .review = review},
                        .reading = {.owner = invocation->config->owner,
                                    .since = options->since,
                                    .only = options->only,
                                    .clusters = clusters_in_scope(invocation->config, &options->only),
                                    .change_limit = HISTORY_CHANGE_LIMIT}};
    struct error error;
    enum exit_status status;
    if (read_input(options->from, &undo.reading, &error) &&
        is_unpaused(invocation->config, &undo.reading.history, &error)) {
        struct config config = *invocation->config;
        config.rules = rules_that_reach(&undo.reading.history, &invocation->config->rules);
        undo.found = xcalloc(undo.reading.history.resources.len + 1, sizeof *undo.found);
        status = sync_run(&undo.sync, &config);
        free(undo.found);
        VEC_FREE(&config.rules.groups);
    } else {
        status = output_refusal(&error, STATUS_FAILED);
    }
    history_done(&undo.reading.history);
    strvec_done(&undo.reading.clusters);
    return status;
}
