#include "ekstagd/config/config.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/fields.h"
#include "ekstagd/config/lookalikes.h"
#include "ekstagd/config/overrides.h"
#include "ekstagd/config/rules.h"
#include "ekstagd/config/targets.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool fail_too_large(const char *path, struct error *error)
{
    return error_set(error, "%s: the file is larger than %zu MiB", path, CONFIG_SIZE_LIMIT >> 20);
}

bool config_read_file(const char *path, struct buf *content, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
        struct error note;
        return !lookalikes_check_line(path, &note) && error_set(error, "%s; %s", error->message, note.message);
    }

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

static bool read_rates(const struct node *map, struct config *config, struct error *error)
{
    const char *keys[SERVICE_COUNT + 1] = {0}, **next = keys;
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++)
        if (aws_service(service)->rate_key && (next == keys || !str_eq(next[-1], aws_service(service)->rate_key)))
            *next++ = aws_service(service)->rate_key;
    bool valid = !map || field_expect_map(map, "rate_limit", keys, error);
    for (enum aws_service service = 0; map && valid && service < SERVICE_COUNT; service++) {
        const char *key = aws_service(service)->rate_key;
        valid = !key || field_number(map, key, value_parse_rate, &config->rates[service], error);
    }
    return valid;
}

static bool read_queue(const struct node *root, struct config *config, struct error *error)
{
    AUTO_FREE char *url = NULL;
    return field_text(root, "queue_url", queue_url_check, &url, error) &&
           (!url || queue_url_parse(&config->queue, url, error));
}

static bool read_max_removals(const struct node *node, struct config *config, struct error *error)
{
    config->names_max_removals = node != NULL;
    return !node || (field_expect(node, "max_removals", NODE_SCALAR, error) &&
                     (value_parse_removal_limit(node->text, &config->max_removals, error) ||
                      field_blame(node, "max_removals", error)));
}

static bool read_paused(const struct node *root, struct config *config, struct error *error)
{
    const struct node *node = node_get(root, "paused");
    if (!node || node->type == NODE_LIST)
        return field_list(root, "paused", value_check_cluster, &config->paused, error);
    bool all;
    if (node->type != NODE_SCALAR || !value_parse_boolean(node->text, &all, error))
        return node_fail(node, error, "paused: expected true, false or a list of clusters, such as [prod]");
    if (all)
        strvec_add(&config->paused, "*");
    return true;
}

static bool read_document(const struct buf *content, const struct overrides *overrides, struct config *config,
                          struct error *error)
{
    static const char *const keys[] = {"clusters", "exclude_clusters", "region",     "targets",        "owner",
                                       "interval", "refresh",          "rate_limit", "protected_keys", "max_removals",
                                       "paused",   "listen",           "queue_url",  "approve",        "defaults",
                                       "groups",   "tag_policy",       NULL};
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
           read_max_removals(node_get(root, "max_removals"), config, error) && read_paused(root, config, error) &&
           (!field_section(root, "approve") ||
            field_list(root, "approve", value_check_token, &config->approve, error)) &&
           field_text(root, "listen", value_check_listen, &config->listen, error) && read_queue(root, config, error) &&
           field_boolean(root, "tag_policy", &config->tag_policy, error) && rules_read(root, &config->rules, error) &&
           targets_read(root, overrides, config, error);
}

static bool start_without_file(const struct overrides *overrides, struct config *config, struct error *error)
{
    *VEC_PUSH(&config->targets) = (struct target_config){0};
    config->managed_only = true;
    return overrides->clusters.len > 0 || error_set(error, SET_A_CLUSTER);
}

struct config *config_parse(const struct buf *content, const struct overrides *overrides, struct error *error)
{
    struct config *config = NEW(struct config);
    *config = (struct config){.owner = xstrdup(DEFAULT_OWNER), .interval = 15, .refresh = 60};
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++)
        config->rates[service] = aws_service(service)->rate;
    if (!overrides_check(overrides, error) ||
        !(content ? read_document(content, overrides, config, error) : start_without_file(overrides, config, error)) ||
        !overrides_apply(overrides, config, error)) {
        config_free(config);
        return NULL;
    }

    if (str_eq(config->listen, ""))
        str_replace(&config->listen, NULL);
    VEC_EACH (target, &config->targets) {
        strvec_sort_unique(&target->regions);
        strvec_sort_unique(&target->clusters);
    }
    return config;
}

bool config_has_organization(const struct config *config)
{
    VEC_EACH (target, &config->targets)
        if (target->organization.role_name)
            return true;
    return false;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    VEC_EACH (target, &config->targets)
        target_config_done(target);
    VEC_FREE(&config->targets);
    free(config->owner);
    strvec_done(&config->protected_keys);
    strvec_done(&config->approve);
    strvec_done(&config->paused);
    free(config->listen);
    queue_url_done(&config->queue);
    policy_rules_done(&config->rules);
    free(config);
}
