#include "ekstagd/aws/services/autoscaling.h"

#include "ekstagd/aws/form.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/xml.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/arn.h"

#include <assert.h>

#define API_VERSION "2011-01-01"

struct reader {
    struct listed_set *groups;
    struct listed group;
    struct template_ref template;
    char *arn, *status, *principal, *key, *value, *launch, *instance_type, *next_token;
};

static void reader_done(struct reader *reader)
{
    listed_done(&reader->group);
    template_ref_done(&reader->template);
    free(reader->arn);
    free(reader->status);
    free(reader->principal);
    free(reader->key);
    free(reader->value);
    free(reader->launch);
    free(reader->instance_type);
    free(reader->next_token);
}

static bool end_tag(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *value = TAKE(reader->value);
    AUTO_FREE char *launch = TAKE(reader->launch);
    bool propagates = str_eq(launch, "true");
    tagset_put(&reader->group.tags, reader->key, value ? value : "", propagates);
    return reader->key[0] && (propagates || !launch || str_eq(launch, "false"));
}

static bool end_override(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *type = TAKE(reader->instance_type);
    strvec_add(&reader->template.instance_types, type && *type ? type : ANY_INSTANCE_TYPE);
    return true;
}

static bool end_own_template(void *context)
{
    ((struct reader *)context)->template.has_rivals = true;
    return true;
}

static bool end_group(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *arn = TAKE(reader->arn);
    AUTO_FREE char *status = TAKE(reader->status);
    AUTO_FREE char *principal = TAKE(reader->principal);
    struct listed *group = VEC_PUSH(reader->groups);
    *group = TAKE(reader->group);
    template_ref_tidy(&reader->template);
    group->template = NEW(struct template_ref);
    *group->template = TAKE(reader->template);
    if (!reader->groups->account)
        reader->groups->account = arn_account(arn);
    group->deleting = status && status[0]; /* no other group has a status */
    group->managed = principal && principal[0];
    return group->id[0] != '\0';
}

static const struct xml_node in_tag[] = {
    {"Key", XML_TEXT(struct reader, key), .required = true},
    {"Value", XML_TEXT(struct reader, value)},
    {"PropagateAtLaunch", XML_TEXT(struct reader, launch)},
    {0},
};
static const struct xml_node in_tags[] = {{"member", .children = in_tag, .repeats = true, .end = end_tag}, {0}};
static const struct xml_node in_template[] = {
    {"LaunchTemplateId", XML_TEXT(struct reader, template.id)},
    {"LaunchTemplateName", XML_TEXT(struct reader, template.name)},
    {"Version", XML_TEXT(struct reader, template.version)},
    {0},
};
static const struct xml_node nothing[] = {{0}};
static const struct xml_node in_override[] = {
    {"InstanceType", XML_TEXT(struct reader, instance_type)},
    {"LaunchTemplateSpecification", .children = nothing, .end = end_own_template},
    {0},
};
static const struct xml_node in_overrides[] = {
    {"member", .children = in_override, .repeats = true, .end = end_override},
    {0},
};
static const struct xml_node in_mixed_template[] = {
    {"LaunchTemplateSpecification", .children = in_template},
    {"Overrides", .children = in_overrides},
    {0},
};
static const struct xml_node in_mixed_policy[] = {{"LaunchTemplate", .children = in_mixed_template}, {0}};
static const struct xml_node in_operator[] = {{"Principal", XML_TEXT(struct reader, principal)}, {0}};
static const struct xml_node in_group[] = {
    {"AutoScalingGroupName", XML_TEXT(struct reader, group.id), .required = true},
    {"AutoScalingGroupARN", XML_TEXT(struct reader, arn)},
    {"Status", XML_TEXT(struct reader, status)},
    {"Tags", .children = in_tags, .required = true},
    {"LaunchTemplate", .children = in_template},
    {"MixedInstancesPolicy", .children = in_mixed_policy},
    {"Operator", .children = in_operator},
    {0},
};
static const struct xml_node in_groups[] = {{"member", .children = in_group, .repeats = true, .end = end_group}, {0}};
static const struct xml_node in_result[] = {
    {"AutoScalingGroups", .children = in_groups, .required = true},
    {"NextToken", XML_TEXT(struct reader, next_token)},
    {0},
};
static const struct xml_node in_response[] = {
    {"DescribeAutoScalingGroupsResult", .children = in_result, .required = true},
    {0},
};

static void build_describe(struct aws_request *request, const void *arguments, const char *token)
{
    const struct strvec *names = &((const struct listing_filter *)arguments)->values;
    assert(names->len <= ASG_NAMES_PER_CALL);
    form_begin(&request->form, autoscaling_describe_groups.action, API_VERSION);
    form_add(&request->form, "IncludeInstances", "false");
    form_add(&request->form, "MaxRecords", "100");
    for (size_t i = 0; i < names->len; i++)
        form_add_item(&request->form, "AutoScalingGroupNames.member", i, NULL, names->items[i]);
    form_add(&request->form, "NextToken", token);
}

static bool parse_describe(struct aws_page *page, struct error *error)
{
    static const struct xml_node root[] = {{"DescribeAutoScalingGroupsResponse", .children = in_response}, {0}};
    CLEANUP(reader_done) struct reader reader = {.groups = page->result};
    if (!xml_read(page->body, page->length, root, &reader, error))
        return false;
    page->next_token = TAKE(reader.next_token);
    return true;
}

static void build_write(struct buf *form, const struct aws_operation *operation, const struct tag_write *write)
{
    assert(write->resources->len == 1 && write->tag_count > 0);
    form_begin(form, operation->action, API_VERSION);
    for (size_t i = 0; i < write->tag_count; i++) {
        const struct tag *tag = &write->tags[i];
        form_add_item(form, "Tags.member", i, "ResourceId", write->resources->items[0]);
        form_add_item(form, "Tags.member", i, "ResourceType", "auto-scaling-group");
        form_add_item(form, "Tags.member", i, "Key", tag->key);
        if (operation == &autoscaling_set_tags) {
            form_add_item(form, "Tags.member", i, "Value", tag->value);
            form_add_item(form, "Tags.member", i, "PropagateAtLaunch", tag->launch ? "true" : "false");
        }
    }
}

static void build_set_tags(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    build_write(&request->form, &autoscaling_set_tags, arguments);
}

static void build_delete_tags(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    build_write(&request->form, &autoscaling_delete_tags, arguments);
}

static bool parse_set_tags(struct aws_page *page, struct error *error)
{
    static const struct xml_node root[] = {{.name = "CreateOrUpdateTagsResponse"}, {0}};
    return xml_read(page->body, page->length, root, NULL, error);
}

static bool parse_delete_tags(struct aws_page *page, struct error *error)
{
    static const struct xml_node root[] = {{.name = "DeleteTagsResponse"}, {0}};
    return xml_read(page->body, page->length, root, NULL, error);
}

const struct aws_operation autoscaling_set_tags = {
    .service = SERVICE_AUTOSCALING,
    .action = "CreateOrUpdateTags",
    .is_write = true,
    .build = build_set_tags,
    .parse = parse_set_tags,
};

const struct aws_operation autoscaling_delete_tags = {
    .service = SERVICE_AUTOSCALING,
    .action = "DeleteTags",
    .is_write = true,
    .build = build_delete_tags,
    .parse = parse_delete_tags,
};

const struct aws_operation autoscaling_describe_groups = {
    .service = SERVICE_AUTOSCALING,
    .action = "DescribeAutoScalingGroups",
    .build = build_describe,
    .parse = parse_describe,
    .result_size = sizeof(struct listed_set),
    .result_done = listed_set_done,
};
