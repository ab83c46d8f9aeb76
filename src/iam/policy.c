#include "ekstagd/iam/policy.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/arn.h"
#include "ekstagd/iam/grants.h"

#include <string.h>

static struct statements *statements_of(struct iam_identities *identities, const char *role_arn, const char *profile)
{
    VEC_EACH (identity, identities)
        if (str_eq(identity->role_arn, role_arn) && str_eq(identity->profile, profile))
            return &identity->statements;
    struct iam_identity *identity = VEC_PUSH(identities);
    *identity = (struct iam_identity){.role_arn = xstrdup(role_arn), .profile = profile};
    return &identity->statements;
}

static char *account_of(const struct target_config *target)
{
    return target->role_arn ? arn_account(target->role_arn) : xstrdup("*");
}

static const char *role_name_of(const struct target_config *target)
{
    return target->role_arn ? strchr(target->role_arn, '/') + 1 : target->organization.role_name;
}

static void grant_clusters(struct iam_scope scope, const struct target_config *target, struct statements *statements)
{
    VEC_EACH (pattern, &target->clusters) {
        scope.clusters = *pattern;
        iam_grant(&scope, statements);
    }
}

static bool may_be_member(const struct target_config *target, const char *account)
{
    return target->organization.role_name && !strvec_contains(&target->organization.exclude_accounts, account);
}

/* The account in which two targets' roles may meet, or NULL. The caller frees it. */
static char *shared_account(const struct target_config *left, const struct target_config *right)
{
    if (!role_name_of(left) || !role_name_of(right) || left == right ||
        (left->role_arn && str_eq(left->role_arn, right->role_arn)))
        return NULL;
    AUTO_FREE char *ours = account_of(left);
    AUTO_FREE char *theirs = account_of(right);
    if (str_eq(ours, theirs) || may_be_member(right, ours))
        return TAKE(ours);
    return may_be_member(left, theirs) ? TAKE(theirs) : NULL;
}

/* Where two roles lead to one account and region, either may do the work of both. */
static void grant_shared_work(struct iam_scope scope, const struct target_config *target, struct statements *statements)
{
    VEC_EACH (other, &scope.config->targets) {
        AUTO_FREE char *account = shared_account(target, other);
        if (!account)
            continue;
        scope.account = account;
        CLEANUP(strvec_done) struct strvec shared = {0};
        VEC_EACH (region, &other->regions)
            if (strvec_contains(&target->regions, *region))
                strvec_add(&shared, *region);

        /* A default region may be any. */
        scope.regions = other->regions.len == 0    ? &target->regions
                        : target->regions.len == 0 ? &other->regions
                                                   : &shared;
        if (scope.regions != &shared || shared.len > 0)
            grant_clusters(scope, other, statements);
    }
}

static char *role_arn_of(const struct target_config *target, const struct iam_options *options)
{
    if (!target->organization.role_name)
        return xstrdup(target->role_arn);
    const char *partition = target->regions.len ? options->partition_of(target->regions.items[0]) : "*";
    return xasprintf("arn:%s:iam::*:role/%s", partition, target->organization.role_name);
}

static void grant_discovery(const struct organization_config *organization, struct statements *statements)
{
    struct statement statement = {.purpose = "ListAccounts"};
    if (organization->units.len == 0) {
        strvec_add(&statement.actions, "organizations:ListAccounts");
    } else {
        strvec_add(&statement.actions, "organizations:ListAccountsForParent");
        strvec_add(&statement.actions, "organizations:ListOrganizationalUnitsForParent");
    }
    strvec_add(&statement.resources, "*");
    statements_add(statements, &statement);
}

static void grant_caller(const struct target_config *target, const char *role_arn, struct statements *statements)
{
    if (target->organization.role_name)
        grant_discovery(&target->organization, statements);
    struct statement statement = {.purpose = "AssumeRoles"};
    strvec_add(&statement.actions, "sts:AssumeRole");
    strvec_add(&statement.actions, "sts:TagSession"); /* Pod Identity's session tags follow into the role */
    *VEC_PUSH(&statement.resources) = target->role_arn ? iam_pattern(role_arn, "") : iam_pattern("", role_arn);
    statements_add(statements, &statement);
}

/* It is read by the first target's caller, before any role is assumed. A dry run does not read it. */
static void grant_queue(const struct config *config, const struct iam_options *options,
                        struct iam_identities *identities)
{
    const struct queue_url *queue = &config->queue;
    if (!queue->text || options->read_only)
        return;
    struct statement statement = {.purpose = "ReadQueue"};
    strvec_add(&statement.actions, "sqs:ReceiveMessage");
    strvec_add(&statement.actions, "sqs:DeleteMessage");
    *VEC_PUSH(&statement.resources) =
        xasprintf("arn:%s:sqs:%s:%s:%s", queue->region ? options->partition_of(queue->region) : "*",
                  queue->region ? queue->region : "*", queue->account, queue->name);
    statements_add(statements_of(identities, NULL, config->targets.items[0].profile), &statement);
}

void iam_build(const struct config *config, const struct iam_options *options, struct iam_identities *identities)
{
    VEC_EACH (target, &config->targets) {
        struct statements *statements = statements_of(identities, NULL, target->profile);
        AUTO_FREE char *role_arn = role_arn_of(target, options);
        if (role_arn) {
            grant_caller(target, role_arn, statements);
            statements = statements_of(identities, role_arn, NULL);
        }
        AUTO_FREE char *account = account_of(target);
        struct iam_scope scope = {
            .config = config, .options = options, .regions = &target->regions, .account = account};
        grant_clusters(scope, target, statements);
        grant_shared_work(scope, target, statements);
    }
    grant_queue(config, options, identities);
    VEC_EACH (identity, identities)
        iam_deny(config, &identity->statements);
}

void iam_identities_done(struct iam_identities *identities)
{
    VEC_EACH (identity, identities) {
        free(identity->role_arn);
        statements_done(&identity->statements);
    }
    VEC_FREE(identities);
}

bool iam_build_member_role(const struct config *config, const struct iam_options *options, struct iam_member_role *role,
                           struct error *error)
{
    bool discovers = config_has_organization(config);
    VEC_EACH (target, &config->targets) {
        const char *name = discovers ? target->organization.role_name : role_name_of(target);
        if (!name)
            continue;
        if (role->name && !(str_eq(role->name, name) && str_eq(role->external_id, target->external_id)))
            return error_set(error, "a template makes one role, and the targets differ in its name or external_id");
        role->name = name;
        role->external_id = target->external_id;
        struct iam_scope scope = {.config = config, .options = options, .regions = &target->regions, .account = "*"};
        grant_clusters(scope, target, &role->statements);
        if (discovers)
            grant_shared_work(scope, target, &role->statements);
    }
    iam_deny(config, &role->statements);
    return role->name || error_set(error, "a template makes the role of the targets, and no target has a role");
}
