#include "ekstagd/config/command_rules.h"

static char origin[] = "the command";

/* Hints make a pass fetch the launch templates. As none of them is included, there is no change or skip to speak of. */
static const struct source_layer no_hint_included = {
    .enabled = true, .enabled_origin = origin, .include_origin = origin};

static struct config reaching(const struct config *config, unsigned types, bool upsert_only)
{
    static struct policy_layer rules[KIND_COUNT];
    struct config widened = *config;
    widened.rules = (struct policy_rules){.defaults = {.running = types,
                                                       .upsert_only = upsert_only,
                                                       .attached_volumes = true,
                                                       .attached_volumes_origin = origin,
                                                       .running_origin = origin,
                                                       .policy_origin = origin},
                                          .groups = {.items = rules, .len = KIND_COUNT}};
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
        rules[kind].kind = kind;
    return widened;
}

struct config config_for_report(const struct config *config)
{
    unsigned billed = 0;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        billed |= resource_kind(type)->is_billed ? RUNNING_BIT(type) : 0;
    return reaching(config, billed, true);
}

struct config config_for_search(const struct config *config, unsigned types)
{
    struct config widened = reaching(config, types & ~RUNNING_BIT(RESOURCE_ASG), true);
    widened.tag_policy = false;
    return widened;
}

struct config config_for_purge(const struct config *config)
{
    struct config widened =
        reaching(config, (RUNNING_BIT(RESOURCE_TYPE_COUNT) - 1) & ~RUNNING_BIT(RESOURCE_ASG), false);
    widened.tag_policy = false;
    return widened;
}

struct config config_for_audit(const struct config *config)
{
    static struct policy_layer self_managed = {.kind = KIND_SELF_MANAGED};
    struct config reading = *config;
    reading.tag_policy = false;
    reading.rules = (struct policy_rules){
        .defaults = {.sources[SOURCE_HINTS] = no_hint_included, .upsert_only = true, .policy_origin = origin},
        .groups = {.items = &self_managed, .len = 1},
    };
    return reading;
}

struct config config_for_init(const struct config *config)
{
    struct config reading = config_for_report(config);
    reading.rules.defaults.sources[SOURCE_HINTS] = no_hint_included;
    return reading;
}
