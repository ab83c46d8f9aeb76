#include "ekstagd/config/iam.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/iam_grants.h"
#include "ekstagd/core/arn.h"

#include <string.h>

static struct statements *statements_of(struct iam_identities *identities, const char *role_arn, const char *profile)
{
    VEC_EACH (identity, identities)
        if (str_eq(identity->role_arn, role_arn) && str_eq(identity->profile, profile))
            return &identity->statements;
    struct iam_identity *identity = VEC_PUSH(identities);
    *identity = (struct iam_identity){.role_arn = role_arn, .profile = profile};
    return &identity->statements;
}

static char *account_of(const struct target_config *target)
{
    return target->role_arn ? arn_account(target->role_arn) : xstrdup("*");
}

static void grant_clusters(struct iam_scope scope, const struct strvec *clusters, struct statements *statements)
{
    VEC_EACH (pattern, clusters) {
        scope.clusters = *pattern;
        iam_grant(&scope, statements);
    }
}

/* Where two roles lead to one account and region, either may do the work of both. */
static void grant_shared_work(struct iam_scope scope, const struct target_config *target, struct statements *statements)
{
    VEC_EACH (other, &scope.config->targets) {
        AUTO_FREE char *account = account_of(other);
        if (!str_eq(account, scope.account) || str_eq(other->role_arn, target->role_arn))
            continue;
        CLEANUP(strvec_done) struct strvec shared = {0};
        VEC_EACH (region, &other->regions)
            if (strvec_contains(&target->regions, *region))
                strvec_add(&shared, *region);

        /* A default region may be any. */
        scope.regions = other->regions.len == 0    ? &target->regions
                        : target->regions.len == 0 ? &other->regions
                                                   : &shared;
        if (scope.regions != &shared || shared.len > 0)
            grant_clusters(scope, &other->clusters, statements);
    }
}

static void grant_role(const char *role_arn, struct statements *statements)
{
    struct statement statement = {.purpose = "AssumeRoles"};
    strvec_add(&statement.actions, "sts:AssumeRole");
    strvec_add(&statement.actions, "sts:TagSession"); /* Pod Identity's session tags follow into the role */
    *VEC_PUSH(&statement.resources) = iam_pattern(role_arn, "");
    statements_add(statements, &statement);
}

void iam_build(const struct config *config, const struct iam_options *options, struct iam_identities *identities)
{
    VEC_EACH (target, &config->targets) {
        struct statements *statements = statements_of(identities, NULL, target->profile);
        if (target->role_arn) {
            grant_role(target->role_arn, statements);
            statements = statements_of(identities, target->role_arn, NULL);
        }
        AUTO_FREE char *account = account_of(target);
        struct iam_scope scope = {
            .config = config, .options = options, .regions = &target->regions, .account = account};
        grant_clusters(scope, &target->clusters, statements);
        grant_shared_work(scope, target, statements);
    }
}

void iam_identities_done(struct iam_identities *identities)
{
    VEC_EACH (identity, identities)
        statements_done(&identity->statements);
    VEC_FREE(identities);
}

static const char *role_name_of(const struct target_config *target)
{
    return target->role_arn ? strchr(target->role_arn, '/') + 1 : NULL;
}

bool iam_build_member_role(const struct config *config, const struct iam_options *options, struct iam_member_role *role,
                           struct error *error)
{
    VEC_EACH (target, &config->targets) {
        const char *name = role_name_of(target);
        if (!name)
            continue;
        if (role->name && !(str_eq(role->name, name) && str_eq(role->external_id, target->external_id)))
            return error_set(error, "a template makes one role, and the targets differ in its name or external_id");
        role->name = name;
        role->external_id = target->external_id;
        struct iam_scope scope = {.config = config, .options = options, .regions = &target->regions, .account = "*"};
        grant_clusters(scope, &target->clusters, &role->statements);
    }
    return role->name || error_set(error, "a template makes the role of the targets, and no target has a role");
}
