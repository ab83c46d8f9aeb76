/* undo: a single pass whose plans come from a history, and not from the sources. */
#include "ekstagd/base/text.h"
#include "ekstagd/cli/history_reader.h"
#include "ekstagd/cli/output.h"
#include "ekstagd/cli/sync.h"

#include <errno.h>
#include <string.h>

struct undo {
    struct sync sync; /* first, so that its callback finds the rest */
    struct history_reading reading;
    bool *found; /* for each resource of the history */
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

/* What the configuration lets some group of the kind have, for records that name no type. */
static unsigned configured_types(const struct policy_rules *rules, enum group_kind kind)
{
    unsigned types = rules->defaults.running;
    VEC_EACH (rule, &rules->groups)
        types |= rule->kind == kind ? rule->running : 0;
    return types;
}

/*
 * The good file may lack the `running` that the bad one had, so a rule is added for each cluster and kind, to list the
 * types that were changed. The result borrows from both, and owns its array of rules alone.
 */
static struct policy_rules rules_that_reach(const struct change_history *history, const struct policy_rules *configured)
{
    static char origin[] = "undo";
    struct policy_rules rules = {.defaults = configured->defaults};
    VEC_EACH (rule, &configured->groups)
        *VEC_PUSH(&rules.groups) = *rule;
    VEC_EACH (resource, &history->resources) {
        const struct history_place *place = &resource->place;
        struct policy_layer *rule = NULL;
        VEC_EACH (added, &rules.groups)
            if (added->origin == origin && added->kind == place->kind && str_eq(added->cluster_glob, place->cluster))
                rule = added;
        if (!rule) {
            rule = VEC_PUSH(&rules.groups);
            *rule = (struct policy_layer){.origin = origin,
                                          .kind = place->kind,
                                          .cluster_glob = (char *)place->cluster,
                                          .running_origin = origin};
        }
        unsigned types = place->type < RESOURCE_TYPE_COUNT ? types_named(resource_type_name(place->type))
                                                           : configured_types(configured, place->kind);
        rule->running |= types & ~RUNNING_BIT(RESOURCE_ASG);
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

static void skip_as_not_found(struct report *report, const struct past_resource *resource)
{
    const struct history_place *place = &resource->place;
    struct finding skip = {.type = FINDING_SKIPPED,
                           .skipped = SKIP_NOT_FOUND,
                           .resource_type = place->type < RESOURCE_TYPE_COUNT ? place->type : RESOURCE_ASG,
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
        report_add(report, &skip);
    }
}

static enum exit_status review(struct sync *sync, const struct reconciler *reconciler)
{
    struct undo *undo = (struct undo *)sync;
    const struct change_history *history = &undo->reading.history;
    reconciler_each_group(reconciler, note_found, undo);
    VEC_EACH (resource, &history->resources) {
        const struct history_place *place = &resource->place;
        if (!undo->found[resource - history->resources.items] &&
            selection_admits(&sync->invocation->options->only, place->account, place->region, place->cluster,
                             place->group))
            skip_as_not_found(&sync->report, resource);
    }

    enum exit_status status = STATUS_OK;
    for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
        if (undo->reading.gaps[gap].records == 0)
            continue;
        report_warn(&sync->report, (struct finding){0}, gap_name(gap),
                    "the input has a gap, at line %zu (%zu in all): %s", undo->reading.gaps[gap].first_line,
                    undo->reading.gaps[gap].records, gap_meaning(gap));
        status = STATUS_FAILED;
    }
    return status;
}

enum exit_status command_undo(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct undo undo = {
        .sync = {invocation, .mode = {.dry_run = options->dry_run, .undo = &undo.reading.history},
                 .report.is_undo = true, .review = review},
        .reading = {.owner = invocation->config->owner, .since = options->since, .change_limit = HISTORY_CHANGE_LIMIT}};
    struct error error;
    enum exit_status status;
    if (read_input(options->from, &undo.reading, &error)) {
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
    return status;
}
