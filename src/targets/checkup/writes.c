#include "ekstagd/targets/checkup/writes.h"

#include "ekstagd/aws/services/ec2.h"
#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/needs.h"
#include "ekstagd/core/step.h"
#include "ekstagd/targets/checkup/reads.h"
#include "ekstagd/targets/status.h"

#include <string.h>

/* For each cluster, kind, type and action. A policy judges keys, so other sets of them may fare otherwise. */
#define MOST_KEY_SETS 4

struct trial {
    struct probe probe;
    struct finding place;
    enum resource_type type;
    const char *role_arn;
    struct strvec ids;
    struct tagset tags;
    struct tag_write write;
    bool awaits_marker; /* the printed policy denies it until the resource has one */
};

struct search {
    const struct connection *connection;
    const struct statements *grants;
    VEC(struct trial *) trials;
};

static bool deletes(const struct trial *trial)
{
    return trial->probe.operation == &ec2_try_delete_tags;
}

static const char *action_of(const struct trial *trial)
{
    return deletes(trial) ? resource_kind(trial->type)->iam.remove : resource_kind(trial->type)->iam.set;
}

static void add_verdict(const struct trial *trial, const struct error *error, struct checks *checks)
{
    const char *action = action_of(trial), *id = trial->ids.items[0];
    if (!error) {
        checks_add(checks, &trial->place, action, CHECK_FAILED,
                   "What answers at EC2's endpoint is not EC2. Check AWS_ENDPOINT_URL and any proxy.",
                   "DryRun was ignored, and the call was carried out on %s. %s Nothing more is tried here.", id,
                   deletes(trial) ? "It named values that no tag has." : "It set only what apply would.");
    } else if (str_eq(error->code, EC2_WOULD_SUCCEED)) {
        checks_add(checks, &trial->place, action, CHECK_OK, NULL, "A dry run on %s is permitted.", id);
    } else if (error->kind != ERROR_DENIED) {
        checks_add(checks, &trial->place, action, CHECK_UNPROVEN, "Run doctor again.",
                   "A dry run on %s proved nothing: %s", id, error->message);
    } else if (trial->awaits_marker) {
        checks_add(checks, &trial->place, action, CHECK_UNPROVEN, "Run doctor again after the first apply.",
                   "A dry run on %s is denied, as it is by the printed policy until ekstagd has tagged it.", id);
    } else {
        const struct finding failure =
            finding_of_error(trial->place, deletes(trial) ? "remove tags" : "set tags", error);
        checkup_add_failure(checks, &failure, trial->role_arn);
    }
}

static bool judge(const struct probe *probe, UNUSED void *result, const struct error *error, struct checks *checks)
{
    const struct trial *trial = (const struct trial *)probe;
    add_verdict(trial, error, checks);
    checks->items[checks->len - 1].type = resource_type_name(trial->type);
    return error != NULL;
}

static void trial_done(struct probe *probe)
{
    struct trial *trial = (struct trial *)probe;
    strvec_done(&trial->ids);
    tagset_done(&trial->tags);
}

/* What is harmless even if DryRun is ignored: the additions that the plan wants, or else our tags as they are. */
static void choose_tags(const struct resource_view *resource, const char *owner, struct tagset *tags)
{
    struct step step;
    bool only_adds = step_next(&resource->plan, (struct step_limits){0}, &step) && !step.deletes;
    for (size_t i = 0; only_adds && i < step.change_count; i++)
        only_adds = step.changes[i]->action == ACTION_ADD;
    for (size_t i = 0; only_adds && i < step.tag_count; i++)
        tagset_put(tags, step.tags[i].key, step.tags[i].value, false);
    const struct tag *marker = marker_find(resource->tags, owner);
    if (only_adds || !marker)
        return;
    tagset_put(tags, marker->key, marker->value, false);
    VEC_EACH (tag, resource->tags)
        if (tag->remembered && desired_find(resource->desired, tag->key))
            tagset_put(tags, tag->key, tag->value, false);
}

static bool have_same_keys(const struct tagset *left, const struct tagset *right)
{
    bool same = left->len == right->len;
    for (size_t i = 0; same && i < left->len; i++)
        same = str_eq(left->items[i].key, right->items[i].key);
    return same;
}

static bool may_name_type(const struct statement *statement, enum resource_type type)
{
    VEC_EACH (resource, &statement->resources)
        if (strstr(*resource, resource_kind(type)->iam.arn) || !strchr(*resource, '/'))
            return true;
    return false;
}

static bool grants_removal(const struct statements *grants, const struct resource_view *resource)
{
    VEC_EACH (statement, grants)
        if (strvec_contains(&statement->actions, resource_kind(resource->type)->iam.remove) &&
            may_name_type(statement, resource->type) && statement_admits_tags(statement, resource->tags))
            return true;
    return false;
}

/* Where the trial belongs: in place of one that can prove less, at the end, or nowhere. */
static struct trial **find_slot(struct search *search, const struct trial *trial)
{
    size_t alike = 0;
    VEC_EACH (slot, &search->trials) {
        const struct trial *other = *slot;
        if (other->probe.operation != trial->probe.operation || other->type != trial->type ||
            !str_eq(other->place.fields[FIELD_KIND], trial->place.fields[FIELD_KIND]) ||
            !str_eq(other->place.fields[FIELD_CLUSTER], trial->place.fields[FIELD_CLUSTER]))
            continue;
        if (other->awaits_marker && !trial->awaits_marker)
            return slot;
        if (trial->awaits_marker || have_same_keys(&other->tags, &trial->tags) || ++alike == MOST_KEY_SETS)
            return NULL;
    }
    return VEC_PUSH(&search->trials);
}

/* Its tags are borrowed, and copied if it is kept. */
static void offer(struct search *search, const struct trial *trial)
{
    struct trial **slot = find_slot(search, trial);
    if (!slot)
        return;
    if (*slot)
        trial_done(&(*slot)->probe);
    else
        *slot = NEW(struct trial);
    struct trial *kept = *slot;
    *kept = *trial;
    kept->tags = (struct tagset){0};
    AUTO_FREE char *no_value = xasprintf("ekstagd-doctor-%s", log_run());
    VEC_EACH (tag, &trial->tags)
        tagset_put(&kept->tags, tag->key, deletes(trial) ? no_value : tag->value, false);
    strvec_add(&kept->ids, trial->place.fields[FIELD_RESOURCE]);
    kept->write = (struct tag_write){&kept->ids, kept->tags.items, kept->tags.len};
    kept->probe.arguments = &kept->write;
}

static void consider_resource(struct search *search, const struct group_view *group,
                              const struct resource_view *resource)
{
    CLEANUP(tagset_done) struct tagset tags = {0};
    choose_tags(resource, group->owner, &tags);
    if (tags.len == 0)
        return;
    const struct connection *connection = search->connection;
    struct trial trial = {.probe = {connection->client, &ec2_try_create_tags, .judge = judge, .done = trial_done},
                          .place = group->place,
                          .type = resource->type,
                          .role_arn = connection->identity->role_arn,
                          .tags = tags};
    trial.place.fields[FIELD_RESOURCE] = resource->id;
    if (resource->desired->tags.len > 0)
        offer(search, &trial);
    trial.probe.operation = &ec2_try_delete_tags;
    trial.awaits_marker = !marker_find(resource->tags, group->owner) && !grants_removal(search->grants, resource);
    offer(search, &trial);
}

static void consider_group(void *context, const struct group_view *group)
{
    VEC_EACH (resource, &group->resources)
        if (tag_api(resource->type)->set == &ec2_create_tags && resource->desired && !resource->plan.read_only)
            consider_resource(context, group, resource);
}

void checkup_try_writes(const struct connection *connection, const struct statements *grants, struct lane *lane)
{
    struct search search = {connection, .grants = grants};
    status_visit_groups(connection, consider_group, &search);

    /* Deletions go first. They change nothing even where DryRun is ignored, and they show that it is. */
    VEC_EACH (trial, &search.trials)
        if (deletes(*trial))
            *VEC_PUSH(&lane->probes) = &(*trial)->probe;
    VEC_EACH (trial, &search.trials)
        if (!deletes(*trial))
            *VEC_PUSH(&lane->probes) = &(*trial)->probe;
    VEC_FREE(&search.trials);
}

static void add_untried(struct checks *checks, enum resource_type type, const char *action)
{
    const char *name = resource_type_name(type);
    VEC_EACH (check, checks)
        if (str_eq(check->action, action) && str_eq(check->type, name))
            return;
    bool has_dry_run = tag_api(type)->set == &ec2_create_tags;
    checks_add(checks, &(struct finding){0}, action, CHECK_UNPROVEN,
               has_dry_run ? "Run doctor again once there is one."
                           : "Only a real write proves it. A denial there is reported, and costs nothing else.",
               has_dry_run ? "None was found to try it on." : "This service has no dry run.")
        ->type = name;
}

void checkup_add_untried_writes(const struct config *config, struct checks *checks)
{
    unsigned types = RUNNING_BIT(RESOURCE_ASG);
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++) {
        CLEANUP(needs_done) struct needs needs;
        needs_of_kind(&config->rules, kind, "*", &needs);
        types |= needs.running & types_of_kind(kind);
    }
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (types & RUNNING_BIT(type)) {
            add_untried(checks, type, resource_kind(type)->iam.set);
            add_untried(checks, type, resource_kind(type)->iam.remove);
        }
    }
}
