#include "ekstagd/config/report_rules.h"

struct config config_for_report(const struct config *config)
{
    static char origin[] = "report";
    static struct policy_layer rules[KIND_COUNT];
    struct config reading = *config;
    reading.rules = (struct policy_rules){.defaults = {.upsert_only = true,
                                                       .attached_volumes = true,
                                                       .attached_volumes_origin = origin,
                                                       .running_origin = origin,
                                                       .policy_origin = origin},
                                          .groups = {.items = rules, .len = KIND_COUNT}};
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
        rules[kind].kind = kind;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        reading.rules.defaults.running |= resource_kind(type)->is_billed ? RUNNING_BIT(type) : 0;
    return reading;
}
