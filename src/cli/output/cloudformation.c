#include "ekstagd/cli/output/cloudformation.h"

#include <string.h>

#define CALLER "CallerArn"

static json_t *trust_statement(const char *sid, const char *action, const char *external_id)
{
    json_t *condition = external_id ? json_pack("{s{ss}}", "StringEquals", "sts:ExternalId", external_id) : NULL;
    return json_pack("{ss ss s{s{ss}} ss so*}", "Sid", sid, "Effect", "Allow", "Principal", "AWS", "Ref", CALLER,
                     "Action", action, "Condition", condition);
}

/* Pod Identity's session tags follow into this role, and IAM judges that without the external ID. */
static json_t *trust_policy(const char *external_id)
{
    return json_pack("{ss s[oo]}", "Version", "2012-10-17", "Statement",
                     trust_statement("Assume", "sts:AssumeRole", external_id),
                     trust_statement("PassSessionTags", "sts:TagSession", NULL));
}

static json_t *role_resource(const struct iam_member_role *role, json_t *policy)
{
    const char *slash = strrchr(role->name, '/'), *name = slash ? slash + 1 : role->name;
    AUTO_FREE char *path = xasprintf("/%.*s", (int)(name - role->name), role->name);
    return json_pack("{ss s{ss ss so s[{ss sO}]}}", "Type", "AWS::IAM::Role", "Properties", "RoleName", name, "Path",
                     path, "AssumeRolePolicyDocument", trust_policy(role->external_id), "Policies", "PolicyName",
                     "ekstagd", "PolicyDocument", policy);
}

/* Without a name, which CloudFormation makes up, a policy cannot collide with another stack's. */
static json_t *resources_of(const struct iam_member_role *role, const json_t *policies)
{
    json_t *resources = json_pack("{so}", "Role", role_resource(role, json_array_get(policies, 0)));
    for (size_t i = 1; i < json_array_size(policies); i++) {
        AUTO_FREE char *name = xasprintf("Policy%zu", i + 1);
        json_t *policy = json_pack("{ss s{s[{ss}] sO}}", "Type", "AWS::IAM::ManagedPolicy", "Properties", "Roles",
                                   "Ref", "Role", "PolicyDocument", json_array_get(policies, i));
        require_memory(json_object_set_new(resources, name, policy) == 0);
    }
    return resources;
}

json_t *cloudformation_template(const struct iam_member_role *role, const json_t *policies)
{
    json_t *caller = json_pack("{ss ss ss}", "Type", "String", "Description", "The role or user that ekstagd runs as",
                               "AllowedPattern", "arn:aws[a-z-]*:iam::[0-9]{12}:(role|user)/.+");
    return json_pack("{ss ss s{so} so}", "AWSTemplateFormatVersion", "2010-09-09", "Description",
                     "The role with which ekstagd tags this account. Roles are global: deploy it to one region.",
                     "Parameters", CALLER, caller, "Resources", resources_of(role, policies));
}
