#include "ekstagd/aws/endpoint.h"
#include "ekstagd/cli/commands/sync.h"
#include "ekstagd/config/command_rules.h"
#include "ekstagd/iam/policy.h"

static void note_stranded(void *context, const struct group_view *group)
{
    VEC_EACH (resource, &group->resources)
        *(bool *)context |= !group->sources_read && marker_find(resource->tags, group->owner);
}

static bool is_granted(const struct iam_identities *identities, const char *action)
{
    VEC_EACH (identity, identities)
        if (statements_grant(&identity->statements, action))
            return true;
    return false;
}

static void warn_once(struct plan_output *report, struct finding denial, struct strvec *warned)
{
    const char **fields = denial.fields;
    AUTO_FREE char *message = xasprintf("in %s, without %s it may not %s, so tags from an earlier file may be left",
                                        fields[FIELD_CLUSTER], denial.listing_action, denial.subject);
    AUTO_FREE char *placed =
        xasprintf("%s %s %s", fields[FIELD_ACCOUNT] ? fields[FIELD_ACCOUNT] : "", fields[FIELD_REGION], message);
    fields[FIELD_GROUP] = fields[FIELD_KIND] = NULL;
    if (strvec_add_sorted(warned, placed))
        plan_output_warn(report, denial, "unread", "%s", message);
}

/* A role that was made for the file may not look for what the file does not tag. That is said, and is no failure. */
static void review_denials(struct sync *sync, const struct reconciler *reconciler)
{
    struct plan_output *report = &sync->report;
    bool is_any_stranded = false;
    reconciler_each_group(reconciler, note_stranded, &is_any_stranded);
    if (!sync->invocation->options->overrides.file.value || is_any_stranded)
        return;

    CLEANUP(iam_identities_done) struct iam_identities identities = {0};
    iam_build(sync->invocation->config, &(struct iam_options){.partition_of = region_partition}, &identities);
    CLEANUP(strvec_done) struct strvec warned = {0};
    struct findings errors = TAKE(report->errors);
    VEC_EACH (item, &errors) {
        struct finding *error = *item;
        if (error->error_kind != ERROR_DENIED || !error->listing_action ||
            is_granted(&identities, error->listing_action)) {
            *VEC_PUSH(&report->errors) = error;
            continue;
        }
        warn_once(report, *error, &warned);
        free(error);
    }
    VEC_FREE(&errors);
}

struct strays {
    const char *owner, *example;
    size_t count;
};

static void note_stray(void *context, const struct bill_entry *entry)
{
    struct strays *strays = context;
    if (entry->standing == STANDING_NO_CLUSTER && marker_find(entry->tags, strays->owner) && strays->count++ == 0)
        strays->example = entry->place.fields[FIELD_RESOURCE];
}

static void say_what_is_left(struct sync *sync, const struct reconciler *reconciler)
{
    struct strays strays = {.owner = sync->invocation->config->owner};
    review_denials(sync, reconciler);
    reconciler_take_bill(reconciler, &(struct bill_sink){note_stray, NULL, &strays});
    if (strays.count > 0)
        plan_output_warn(&sync->report, (struct finding){0}, "out_of_scope",
                         "this owner's tags are left on what is no cluster's any more, such as %s (%zu in all); "
                         "\"ekstagd report\" lists those, and a cluster tag brings one back in reach",
                         strays.example, strays.count);
}

enum exit_status command_purge(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const struct reconciler_mode mode = {.dry_run = options->dry_run, .purge = true, .keep_tags = options->keep_tags};
    const struct config config = config_for_purge(invocation->config);
    return sync_run(&(struct sync){invocation, .mode = mode, .amend = say_what_is_left}, &config);
}
