#include "ekstagd/aws/endpoint.h"
#include "ekstagd/cli/commands.h"
#include "ekstagd/cli/output/cloudformation.h"
#include "ekstagd/cli/output/policy_json.h"
#include "ekstagd/cli/output/rbac.h"
#include "ekstagd/cli/output/stdout.h"
#include "ekstagd/config/command_rules.h"
#include "ekstagd/iam/policy.h"

/* What CloudFormation takes as --template-body, in bytes. */
#define TEMPLATE_BODY_LIMIT 51200U

static json_t *parts_of(const json_t *policy, const char *holder)
{
    json_t *parts = policy_split(policy), *part;
    if (json_array_size(parts) > POLICIES_PER_ROLE)
        log_message(LEVEL_WARNING, "config.warning",
                    "the policy of %s fills %zu managed policies, and by default a role may have %u; name the clusters "
                    "by a glob",
                    holder, json_array_size(parts), POLICIES_PER_ROLE);
    size_t index;
    json_array_foreach (parts, index, part)
        if (policy_size(part) > MANAGED_POLICY_LIMIT)
            log_message(LEVEL_WARNING, "config.warning",
                        "the policy of %s has a statement that is too long for a managed policy; name the keys by a "
                        "prefix or a glob",
                        holder);
    return parts;
}

static json_t *policy_of(struct iam_identity *identity, bool split)
{
    const char *holder = identity->role_arn ? identity->role_arn : "the caller";
    json_auto_t *policy = policy_json(&identity->statements), *parts = parts_of(policy, holder);
    if (!split && json_array_size(parts) > 1)
        log_message(LEVEL_WARNING, "config.warning",
                    "the policy of %s has %zu characters, and a managed policy may have %u; the Terraform module "
                    "divides it by itself, and so do --output cloudformation and --output split",
                    holder, policy_size(policy), MANAGED_POLICY_LIMIT);
    return json_incref(split ? parts : policy);
}

static json_t *policies(const struct config *config, const struct iam_options *options, bool split)
{
    CLEANUP(iam_identities_done) struct iam_identities identities = {0};
    iam_build(config, options, &identities);
    if (identities.len == 1)
        return policy_of(identities.items, split);
    json_t *callers = json_array(), *roles = json_array();
    VEC_EACH (identity, &identities) {
        json_t *entry = json_pack("{ss* ss* so}", "profile", identity->profile, "role_arn", identity->role_arn,
                                  split ? "policies" : "policy", policy_of(identity, split));
        require_memory(json_array_append_new(identity->role_arn ? roles : callers, entry) == 0);
    }
    return json_pack("{si so so}", "version", 1, "callers", callers, "roles", roles);
}

static json_t *template(const struct config *config, const struct iam_options *options, struct error *error)
{
    struct iam_member_role role = {0};
    json_auto_t *policy = iam_build_member_role(config, options, &role, error) ? policy_json(&role.statements) : NULL;
    statements_done(&role.statements);
    json_auto_t *parts = policy ? parts_of(policy, role.name) : NULL;
    return parts ? cloudformation_template(&role, parts) : NULL;
}

/* IAM takes no character above U+00FF as it is. CloudFormation, unlike IAM, counts white space. */
static size_t layout_of(const json_t *document, bool is_template)
{
    const size_t indented = JSON_INDENT(2) | JSON_ENSURE_ASCII;
    if (!is_template || json_dumpb(document, NULL, 0, indented) < TEMPLATE_BODY_LIMIT)
        return indented;
    if (policy_size(document) >= TEMPLATE_BODY_LIMIT)
        log_message(LEVEL_WARNING, "config.warning",
                    "the template has over %u bytes; put it in S3, and give it to CloudFormation by --template-url",
                    TEMPLATE_BODY_LIMIT);
    return JSON_COMPACT | JSON_ENSURE_ASCII;
}

enum exit_status command_iam_policy(const struct invocation *invocation)
{
    bool for_report = invocation->options->for_report, for_purge = invocation->options->for_purge;
    const struct config config = for_report  ? config_for_report(invocation->config)
                                 : for_purge ? config_for_purge(invocation->config)
                                             : *invocation->config;
    const struct iam_options options = {.read_only = invocation->options->dry_run || for_report,
                                        .for_purge = for_purge,
                                        .partition_of = region_partition};
    struct error error;
    CLEANUP(buf_done) struct buf text = {0};
    if (invocation->options->kubernetes_output)
        return rbac_print(&config, &text, &error) ? output_print(&text, STATUS_OK)
                                                  : output_refusal(&error, STATUS_CONFIG);
    bool is_template = invocation->options->cloudformation_output;
    json_auto_t *document = is_template ? template(&config, &options, &error)
                                        : policies(&config, &options, invocation->options->split_output);
    if (!document)
        return output_refusal(&error, STATUS_CONFIG);

    AUTO_FREE char *json = json_dumps(document, layout_of(document, is_template));
    require_memory(json != NULL);
    buf_printf(&text, "%s\n", json);
    return output_print(&text, STATUS_OK);
}
