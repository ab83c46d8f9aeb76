#include "ekstagd/config/targets.h"

#include "ekstagd/config/fields.h"

#define ORGANIZATION_REFRESH 600

static bool read_organization(const struct node *map, struct organization_config *organization, struct error *error)
{
    static const char *const keys[] = {"role_name", "units", "exclude_accounts", "refresh", NULL};
    organization->refresh = ORGANIZATION_REFRESH;
    if (!field_expect_map(map, "organization", keys, error) ||
        !field_text(map, "role_name", value_check_role_name, &organization->role_name, error) ||
        !field_list(map, "units", value_check_unit, &organization->units, error) ||
        !field_list(map, "exclude_accounts", value_check_account, &organization->exclude_accounts, error) ||
        !field_number(map, "refresh", value_parse_duration, &organization->refresh, error))
        return false;
    strvec_sort_unique(&organization->units);
    strvec_sort_unique(&organization->exclude_accounts);
    if (organization->units.len == 0 && node_get(map, "units"))
        return node_fail(node_get(map, "units"), error, "units: name one, or leave the key out for every account");
    return organization->role_name ||
           node_fail(map, error, "organization: needs a role_name, that of the role to assume in each account");
}

static bool read_exclusions(const struct node *map, struct target_config *target, struct error *error)
{
    return !field_section(map, "exclude_clusters") ||
           field_list(map, "exclude_clusters", value_check_cluster, &target->exclude_clusters, error);
}

static bool read_target(const struct node *map, struct target_config *target, struct error *error)
{
    static const char *const keys[] = {"regions",  "clusters",    "exclude_clusters", "profile",
                                       "role_arn", "external_id", "organization",     NULL};
    const struct node *organization = map->type == NODE_MAP ? node_get(map, "organization") : NULL;
    if (!field_expect_map(map, "an entry of targets", keys, error) ||
        !field_list(map, "regions", value_check_region, &target->regions, error) ||
        !field_list(map, "clusters", value_check_cluster, &target->clusters, error) ||
        !read_exclusions(map, target, error) ||
        (organization && !read_organization(organization, &target->organization, error)) ||
        !field_text(map, "profile", value_check_name, &target->profile, error) ||
        !field_text(map, "role_arn", value_check_role_arn, &target->role_arn, error) ||
        !field_text(map, "external_id", value_check_external_id, &target->external_id, error))
        return false;
    if (target->clusters.len == 0)
        return node_fail(map, error, "this target names no cluster: set its \"clusters\"; [\"*\"] is every cluster");
    if (target->regions.len == 0 && node_get(map, "regions"))
        return node_fail(node_get(map, "regions"), error, "regions: name one, or leave the key out for the default");
    if (organization && target->role_arn)
        return node_fail(node_get(map, "role_arn"), error,
                         "role_arn: cannot stand beside \"organization\", which has its role_name");
    if (target->external_id && !target->role_arn && !organization)
        return node_fail(node_get(map, "external_id"), error, "external_id: needs a role_arn or an organization");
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

bool targets_read(const struct node *root, const struct overrides *overrides, struct config *config,
                  struct error *error)
{
    if (!(node_get(root, "targets") ? read_targets : read_only_target)(root, overrides, config, error))
        return false;
    VEC_EACH (target, &config->targets) {
        if (!read_exclusions(root, target, error))
            return false;
        strvec_sort_unique(&target->exclude_clusters);
    }
    return true;
}

void target_config_done(struct target_config *target)
{
    strvec_done(&target->regions);
    strvec_done(&target->clusters);
    strvec_done(&target->exclude_clusters);
    free(target->profile);
    free(target->role_arn);
    free(target->external_id);
    free(target->organization.role_name);
    strvec_done(&target->organization.units);
    strvec_done(&target->organization.exclude_accounts);
}
