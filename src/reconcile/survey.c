#include "ekstagd/reconcile/survey.h"

#include "ekstagd/core/needs.h"
#include "ekstagd/reconcile/reads.h"

unsigned survey_node_types(const struct env *env)
{
    return env->options->mode.surveys ? needs_members(KIND_KARPENTER, env->config->rules.defaults.running) : 0;
}

void survey_start(struct fleet *fleet)
{
    struct inventory *inventory = fleet->inventory;
    const struct env *env = inventory->env;
    if (!env->options->mode.surveys || fleet->survey.len > 0 || !clusters_are_known(&inventory->clusters))
        return;

    /* Where there is a cluster, its own group lists the rest. */
    unsigned types = survey_node_types(env) & RUNNING_BIT(RESOURCE_INSTANCE);
    if (inventory->clusters.len == 0)
        types |= needs_members(KIND_CLUSTER, env->config->rules.defaults.running);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if ((types & RUNNING_BIT(type)) && type_listed_as(type) == type && !resource_kind(type)->after_cluster)
            subscriptions_add(&fleet->survey, inventory_listings(inventory, type), NULL, NULL, NULL);
}

static struct reads reads_of_survey(const struct fleet *fleet)
{
    const struct inventory *inventory = fleet->inventory;
    struct reads reads = reads_of_subscriptions(&fleet->survey);
    VEC_EACH (instance, &inventory->store.tables[RESOURCE_INSTANCE])
        for (enum resource_type type = 0; fleet->survey.len > 0 && type < RESOURCE_TYPE_COUNT; type++)
            if (!(*instance)->group && ((*instance)->seen.children_unread & RUNNING_BIT(type)))
                *VEC_PUSH(&reads) = (struct read){type, .error = inventory->listings[type]->children_error};
    return reads;
}

const struct error *survey_gap(const struct fleet *fleet, enum resource_type type)
{
    CLEANUP(reads_done) struct reads reads = reads_of_survey(fleet);
    return reads_gap(&reads, type);
}

void survey_findings(const struct fleet *fleet, finding_fn *visit, void *context)
{
    if (fleet->survey.len == 0)
        return;
    CLEANUP(reads_done) struct reads reads = reads_of_survey(fleet);
    reads_findings(&reads, env_place(fleet->inventory->env), visit, context);
}
