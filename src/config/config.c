#include "ekstagd/config/config.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/fields.h"
#include "ekstagd/config/overrides.h"
#include "ekstagd/config/rules.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define SET_A_CLUSTER "no cluster is named: set --cluster, EKSTAGD_CLUSTER, or \"clusters\" in the file"

static bool fail_too_large(const char *path, struct error *error)
{
    return error_set(error, "%s: the file is larger than %zu MiB", path, CONFIG_SIZE_LIMIT >> 20);
}

bool config_read_file(const char *path, struct buf *content, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));

    AUTO_FREE char *bytes = xmalloc(CONFIG_SIZE_LIMIT + 1);
    size_t length = fread(bytes, 1, CONFIG_SIZE_LIMIT + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return error_set(error, "cannot read %s: %s", path, strerror(failure));
    if (length > CONFIG_SIZE_LIMIT)
        return fail_too_large(path, error);
    buf_append(content, bytes, length);
    return true;
}

static bool read_target(const struct node *map, struct target_config *target, struct error *error)
{
    static const char *const keys[] = {"regions", "clusters", "profile", "role_arn", "external_id", NULL};
    if (!field_expect_map(map, "an entry of targets", keys, error) ||
        !field_list(map, "regions", value_check_region, &target->regions, error) ||
        !field_list(map, "clusters", value_check_cluster, &target->clusters, error) ||
        !field_text(map, "profile", value_check_name, &target->profile, error) ||
        !field_text(map, "role_arn", value_check_role_arn, &target->role_arn, error) ||
        !field_text(map, "external_id", value_check_external_id, &target->external_id, error))
        return false;
    if (target->clusters.len == 0)
        return node_fail(map, error, "this target names no cluster: set its \"clusters\"; [\"*\"] is every cluster");
    if (target->regions.len == 0 && node_get(map, "regions"))
        return node_fail(node_get(map, "regions"), error, "regions: name one, or leave the key out for the default");
    if (target->external_id && !target->role_arn)
        return node_fail(node_get(map, "external_id"), error, "external_id: needs a role_arn");
    return true;
}

static bool read_targets(const struct node *root, const struct overrides *overrides, struct config *config,
                         struct error *error)
{
    const struct node *targets = node_get(root, "targets");
    const char *rival = node_get(root, "clusters") ? "clusters" : node_get(root, "region") ? "region" : NULL;
    if (rival)
        return node_fail(node_get(root, rival), error,
                         "%s: cannot stand beside \"targets\"; give each target its \"regions\" and \"clusters\"",
                         rival);
    /* Either could point a target's identity at clusters that it was never meant for. */
    if (overrides->clusters.len > 0 || overrides->region.value)
        return node_fail(targets, error,
                         "%s cannot be combined with \"targets\"; change the targets in the file instead",
                         overrides->clusters.len > 0 ? overrides->clusters_origin : overrides->region.origin);
    if (!field_expect(targets, "targets", NODE_LIST, error))
        return false;
    if (targets->items.len == 0)
        return node_fail(targets, error, "targets: the list is empty; add a target with \"clusters\"");
    VEC_EACH (target, &targets->items)
        if (!read_target(*target, VEC_PUSH(&config->targets), error))
            return false;
    return true;
}

static bool read_only_target(const struct node *root, const struct overrides *overrides, struct config *config,
                             struct error *error)
{
    struct target_config *target = VEC_PUSH(&config->targets);
    AUTO_FREE char *region = NULL;
    if (!field_list(root, "clusters", value_check_cluster, &target->clusters, error) ||
        !field_text(root, "region", value_check_region, &region, error))
        return false;
    if (region)
        strvec_add(&target->regions, region);
    const struct node *clusters = node_get(root, "clusters");
    return target->clusters.len > 0 || overrides->clusters.len > 0 ||
           node_fail(clusters ? clusters : root, error, SET_A_CLUSTER);
}

static bool read_rates(const struct node *map, struct config *config, struct error *error)
{
    static const char *const keys[] = {"eks", "autoscaling", "ec2", NULL};
    return !map || (field_expect_map(map, "rate_limit", keys, error) &&
                    field_number(map, "eks", value_parse_rate, &config->eks_rate, error) &&
                    field_number(map, "autoscaling", value_parse_rate, &config->autoscaling_rate, error) &&
                    field_number(map, "ec2", value_parse_rate, &config->ec2_rate, error));
}

static bool read_document(const struct buf *content, const struct overrides *overrides, struct config *config,
                          struct error *error)
{
    static const char *const keys[] = {"clusters",   "region",         "targets", "owner",    "interval", "refresh",
                                       "rate_limit", "protected_keys", "listen",  "defaults", "groups",   NULL};
    CLEANUP(tree_done) struct tree tree = {0};
    if (content->len > CONFIG_SIZE_LIMIT)
        return fail_too_large(overrides->file.value, error);
    if (!tree_parse(overrides->file.value, content, &tree, error))
        return false;

    const struct node *root = tree.root;
    return field_expect_map(root, "top level", keys, error) &&
           field_text(root, "owner", value_check_owner, &config->owner, error) &&
           field_number(root, "interval", value_parse_duration, &config->interval, error) &&
           field_number(root, "refresh", value_parse_duration, &config->refresh, error) &&
           read_rates(field_section(root, "rate_limit"), config, error) &&
           (!field_section(root, "protected_keys") ||
            field_list(root, "protected_keys", value_check_name, &config->protected_keys, error)) &&
           field_text(root, "listen", value_check_listen, &config->listen, error) &&
           rules_read(root, &config->rules, error) &&
           (node_get(root, "targets") ? read_targets : read_only_target)(root, overrides, config, error);
}

static bool start_without_file(const struct overrides *overrides, struct config *config, struct error *error)
{
    *VEC_PUSH(&config->targets) = (struct target_config){0};
    return overrides->clusters.len > 0 || error_set(error, SET_A_CLUSTER);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void sort_without_repeats(struct strvec *list)
{
    size_t kept = 0;
    VEC_SORT(list, compare_strings);
    VEC_EACH (item, list) {
        if (kept > 0 && str_eq(*item, list->items[kept - 1]))
            free(*item);
        else
            list->items[kept++] = *item;
    }
    list->len = kept;
}

struct config *config_parse(const struct buf *content, const struct overrides *overrides, struct error *error)
{
    struct config *config = NEW(struct config);
    *config = (struct config){.owner = xstrdup("default"),
                              .interval = 15,
                              .refresh = 60,
                              .eks_rate = 10,
                              .autoscaling_rate = 5,
                              .ec2_rate = 5};
    if (!overrides_check(overrides, error) ||
        !(content ? read_document(content, overrides, config, error) : start_without_file(overrides, config, error)) ||
        !overrides_apply(overrides, config, error)) {
        config_free(config);
        return NULL;
    }

    if (str_eq(config->listen, ""))
        str_replace(&config->listen, NULL);
    VEC_EACH (target, &config->targets) {
        sort_without_repeats(&target->regions);
        sort_without_repeats(&target->clusters);
    }
    return config;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    VEC_EACH (target, &config->targets) {
        strvec_done(&target->regions);
        strvec_done(&target->clusters);
        free(target->profile);
        free(target->role_arn);
        free(target->external_id);
    }
    VEC_FREE(&config->targets);
    free(config->owner);
    strvec_done(&config->protected_keys);
    free(config->listen);
    policy_rules_done(&config->rules);
    free(config);
}
