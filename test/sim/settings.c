#include "sim/settings.h"

#include "sim/promises.h"

struct settings settings;

static const char *yes(bool value)
{
    return value ? "true" : "false";
}

struct config *settings_to_config(void)
{
    CLEANUP(buf_done) struct buf text = {0};
    buf_printf(&text, "clusters: [\"%s\"]\nregion: eu-west-1\ninterval: %us\nrefresh: %us\n",
               settings.cluster_glob ? "pr*" : "prod", settings.interval, settings.refresh);
    buf_printf(&text, "rate_limit: {autoscaling: %d}\ndefaults:\n", AUTOSCALING_RATE);
    buf_printf(&text, "  labels: {enabled: %s, prefix: \"\"}\n", yes(settings.labels));
    buf_printf(&text, "  taints: {enabled: %s, prefix: \"\"}\n", yes(settings.taints));
    buf_printf(&text, "  tags: {enabled: %s, propagate_at_launch: %s}\n", yes(settings.tags),
               yes(settings.launch_tags));
    buf_printf(&text, "  cluster_tags: {enabled: %s, propagate_at_launch: true, prefix: \"%s\"}\n",
               yes(settings.cluster_tags), settings.prefix_cluster_tags ? "p." : "");
    if (settings.extra)
        buf_printf(&text, "  extra_tags: {%s: %s}\n", key_name(KEY_EXTRA), value_name(KEY_EXTRA, settings.extra));
    buf_printf(&text, "  running: [%s]\n  on_conflict: %s\n  policy: %s\n",
               settings.running ? "instances, volumes" : "", on_conflict_name(settings.on_conflict),
               settings.upsert_only ? "upsert-only" : "sync");
    buf_puts(&text, "groups:\n  - {match: {kind: auto-mode}}\n");
    if (settings.self_managed_rule)
        buf_puts(&text, "  - {match: {kind: self-managed}}\n");

    struct error error;
    struct config *config = config_parse(&text, &(struct overrides){.file = {"simulated.yaml", "--config"}}, &error);
    if (!config)
        broken("%s", error.message);
    return config;
}

static void want_sources(const struct sim_group *group, struct tags *wanted)
{
    for (enum key key = 0; group->kind == SIM_MANAGED && key < KEY_CLUSTER_TAG; key++) {
        if (key < KEY_TAINT ? settings.labels : key < KEY_TAG ? settings.taints : settings.tags)
            wanted->values[key] = group->sources[key];
        wanted->launch[key] = key >= KEY_TAG && settings.launch_tags;
    }
    for (size_t i = 0; settings.cluster_tags && i < COUNT_OF(cloud.cluster_tags); i++) {
        size_t key = (settings.prefix_cluster_tags ? KEY_PREFIXED_CLUSTER_TAG : KEY_CLUSTER_TAG) + i;
        wanted->values[key] = cloud.cluster_tags[i];
        wanted->launch[key] = true;
    }
    wanted->values[KEY_EXTRA] = (uint8_t)settings.extra;
}

struct tags settings_want(const struct sim_group *group, enum thing_type type)
{
    struct tags wanted = {0};
    if (group->kind != SIM_SELF_MANAGED || settings.self_managed_rule)
        want_sources(group, &wanted);
    for (enum key key = 0; type != THING_ASG && key < KEY_COUNT; key++) {
        if (!settings.running || (!wanted.launch[key] && group->kind != SIM_AUTO_MODE))
            wanted.values[key] = ABSENT;
        wanted.launch[key] = false;
    }
    return wanted;
}
