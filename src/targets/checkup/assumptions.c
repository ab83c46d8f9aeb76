#include "ekstagd/targets/checkup/assumptions.h"

#include "ekstagd/aws/services/autoscaling.h"
#include "ekstagd/aws/services/ec2.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/controller_tags.h"
#include "ekstagd/targets/checkup/reads.h"

#include <string.h>

#define REPORT_IT "Report this to ekstagd's authors."

struct evidence {
    struct checks *checks;
    size_t nodegroups, unmarked_nodegroups;
    size_t from_templates, naming_templates; /* instances */
    size_t launching_markers, inherited;     /* groups, and instances */
};

struct absence {
    struct probe probe;
    struct finding place;
    struct listing_filter filter;
};

static void look_at_nodegroup(struct evidence *evidence, const struct group *group, const struct resource *asg)
{
    evidence->nodegroups++;
    if (str_eq(tagset_value(&asg->tags, ASG_CLUSTER_KEY), group->cluster->name) &&
        str_eq(tagset_value(&asg->tags, ASG_NODEGROUP_KEY), group->name) && str_after(asg->id, "eks-"))
        return;
    evidence->unmarked_nodegroups++;
    const struct finding place = group_place(group, asg);
    checks_add(evidence->checks, &place, "assumption:nodegroup_tags", CHECK_FAILED,
               "The printed policy denies writes to it. Put those tags back, or allow the group by its name.",
               "%s is a node group's, and lacks eks:cluster-name, eks:nodegroup-name or a name that begins with eks-.",
               asg->id);
}

static void look_at_instances(struct evidence *evidence, const struct group *group, const struct resource *asg)
{
    const char *owner = group->env->config->owner;
    const struct template_ref *template = asg->seen.template;
    const struct tag *marker = marker_find(&asg->tags, owner);
    evidence->launching_markers += marker && marker->launch && group_tags_type(group, RESOURCE_INSTANCE);
    VEC_EACH (instance, group_members(group, RESOURCE_INSTANCE)) {
        const struct tagset *tags = &(*instance)->tags;
        const struct tag *copy = marker_find(tags, owner);
        const struct marker parsed = marker_parse(copy ? copy->value : NULL);
        evidence->from_templates += template && (template->id || template->name);
        evidence->naming_templates += tagset_find(tags, TEMPLATE_ID_KEY) && tagset_find(tags, TEMPLATE_VERSION_KEY);
        evidence->inherited +=
            parsed.form == MARKER_CURRENT && memcmp(parsed.origin.text, asg->origin.text, MARKER_ORIGIN_LENGTH) == 0;
    }
}

static void look_at_group(struct evidence *evidence, const struct group *group)
{
    VEC_EACH (member, group_members(group, RESOURCE_ASG)) {
        const struct resource *asg = *member;
        const struct finding place = group_place(group, asg);
        if (group->kind == KIND_MANAGED)
            look_at_nodegroup(evidence, group, asg);
        if (asg->seen.managed)
            checks_add(evidence->checks, &place, "assumption:operator", CHECK_UNPROVEN,
                       "Try it with \"ekstagd apply --only\" on that group.",
                       "An AWS service operates %s, and may let nobody else tag it.", asg->id);
        look_at_instances(evidence, group, asg);
    }
}

static void conclude(const struct evidence *evidence, const struct finding *place)
{
    struct checks *checks = evidence->checks;
    if (evidence->nodegroups > 0 && evidence->unmarked_nodegroups == 0)
        checks_add(checks, place, "assumption:nodegroup_tags", CHECK_OK, NULL,
                   "Each node group's Auto Scaling group has EKS's tags.");

    if (evidence->naming_templates > 0)
        checks_add(checks, place, "assumption:instance_template", CHECK_OK, NULL,
                   "Instances name their launch template.");
    else if (evidence->from_templates > 0)
        checks_add(checks, place, "assumption:instance_template", CHECK_UNPROVEN,
                   "Nothing: ekstagd goes by the template that their group launches now.",
                   "No instance names its launch template.");

    if (evidence->inherited > 0)
        checks_add(checks, place, "assumption:inherited_marker", CHECK_OK, NULL,
                   "Instances inherit their group's marker.");
    else if (evidence->launching_markers > 0)
        checks_add(checks, place, "assumption:inherited_marker", CHECK_UNPROVEN,
                   "Run doctor again after a node has been launched, and before ekstagd has run.",
                   "No instance shows a marker that it inherited from its group.");
}

static bool judge_absence(const struct probe *probe, void *result, const struct error *error, struct checks *checks)
{
    const struct finding *place = &((const struct absence *)probe)->place;
    const char *action = "assumption:missing_group";
    if (!error && ((const struct listed_set *)result)->len == 0)
        checks_add(checks, place, action, CHECK_OK, NULL, "Asking for a group that is gone is no error.");
    else if (!error || error->kind == ERROR_NOT_FOUND || error->kind == ERROR_REFUSED)
        checks_add(checks, place, action, CHECK_FAILED,
                   "Expect a passing sync.failed when a group is deleted. " REPORT_IT,
                   "Asking for a group that does not exist gave %s", error ? error->message : "other groups.");
    else
        checks_add(checks, place, action, CHECK_UNPROVEN, "Run doctor again.", "%s", error->message);
    return true;
}

static void absence_done(struct probe *probe)
{
    strvec_done(&((struct absence *)probe)->filter.values);
}

static bool has_succeeded(const struct connection *connection, const struct aws_operation *operation)
{
    VEC_EACH (row, &aws_client_stats(connection->client)->requests)
        if (str_eq(row->action, operation->action) && str_eq(row->code, "OK"))
            return true;
    return false;
}

void checkup_assumptions(const struct connection *connection, struct checks *checks, struct lane *lane)
{
    const struct finding place = checkup_place(connection);
    struct evidence evidence = {.checks = checks};
    VEC_EACH (groups, &connection->target->fleet)
        VEC_EACH (group, *groups)
            look_at_group(&evidence, *group);
    conclude(&evidence, &place);

    if (has_succeeded(connection, &ec2_describe_instances))
        checks_add(checks, &place, "assumption:managed_resources", CHECK_OK, NULL,
                   "EC2 takes IncludeManagedResources here.");
    if (!has_succeeded(connection, &autoscaling_describe_groups))
        return;
    struct absence *absence = NEW(struct absence);
    *absence = (struct absence){
        {connection->client, &autoscaling_describe_groups, &absence->filter, judge_absence, absence_done},
        .place = place};
    *VEC_PUSH(&absence->filter.values) = xasprintf("ekstagd-doctor-%s", log_run());
    *VEC_PUSH(&lane->probes) = &absence->probe;
}
