#include "ekstagd/aws/ec2.h"

#include "ekstagd/aws/form.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/xml.h"
#include "ekstagd/base/text.h"

#include <assert.h>
#include <string.h>

struct listing {
    struct ec2_list *resources;
    struct ec2_resource resource;
    char *state, *managed, *key, *value, *attachment_id, *ends_with_instance, *next_token;
};

static void resource_done(struct ec2_resource *resource)
{
    free(resource->id);
    tagset_done(&resource->tags);
    strvec_done(&resource->volume_ids);
    strvec_done(&resource->interface_ids);
}

void ec2_list_done(struct ec2_list *list)
{
    VEC_EACH (resource, list)
        resource_done(resource);
    VEC_FREE(list);
}

static void result_done(void *result)
{
    ec2_list_done(result);
}

static void listing_done(struct listing *listing)
{
    resource_done(&listing->resource);
    free(listing->state);
    free(listing->managed);
    free(listing->key);
    free(listing->value);
    free(listing->attachment_id);
    free(listing->ends_with_instance);
    free(listing->next_token);
}

static bool end_tag(void *context)
{
    struct listing *listing = context;
    AUTO_FREE char *value = TAKE(listing->value);
    tagset_put(&listing->resource.tags, listing->key, value ? value : "", false);
    return listing->key[0] != '\0';
}

static bool end_mapping(void *context)
{
    struct listing *listing = context;
    AUTO_FREE char *id = TAKE(listing->attachment_id);
    AUTO_FREE char *ends_with_instance = TAKE(listing->ends_with_instance);
    if (id && str_eq(ends_with_instance, "true"))
        strvec_add(&listing->resource.volume_ids, id);
    return true;
}

static bool end_attached_interface(void *context)
{
    struct listing *listing = context;
    AUTO_FREE char *id = TAKE(listing->attachment_id);
    strvec_add(&listing->resource.interface_ids, id);
    return true;
}

static bool end_resource(void *context)
{
    struct listing *listing = context;
    AUTO_FREE char *state = TAKE(listing->state);
    AUTO_FREE char *managed = TAKE(listing->managed);
    CLEANUP(resource_done) struct ec2_resource resource = TAKE(listing->resource);
    if (!resource.id[0])
        return false;
    resource.managed = str_eq(managed, "true");
    if (!str_eq(state, "shutting-down") && !str_eq(state, "terminated"))
        *VEC_PUSH(listing->resources) = TAKE(resource);
    return true;
}

/* The children of an element that is a list of items, each with these children. */
#define ITEMS(item_children, item_end)                                                                                 \
    .children = (const struct xml_node[])                                                                              \
    {                                                                                                                  \
        {"item", .children = (item_children), .repeats = true, .end = (item_end)},                                     \
        {                                                                                                              \
            0                                                                                                          \
        }                                                                                                              \
    }

static const struct xml_node in_tag[] = {
    {"key", XML_TEXT(struct listing, key), .required = true},
    {"value", XML_TEXT(struct listing, value)},
    {0},
};
static const struct xml_node in_operator[] = {{"managed", XML_TEXT(struct listing, managed)}, {0}};
static const struct xml_node in_state[] = {{"name", XML_TEXT(struct listing, state)}, {0}};
static const struct xml_node in_ebs[] = {
    {"volumeId", XML_TEXT(struct listing, attachment_id)},
    {"deleteOnTermination", XML_TEXT(struct listing, ends_with_instance)},
    {0},
};
static const struct xml_node in_mapping[] = {{"ebs", .children = in_ebs}, {0}};
static const struct xml_node in_attached_interface[] = {
    {"networkInterfaceId", XML_TEXT(struct listing, attachment_id), .required = true},
    {0},
};

/* EC2 leaves out the tag set of a resource that has no tags. */
static const struct xml_node in_instance[] = {
    {"instanceId", XML_TEXT(struct listing, resource.id), .required = true},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {"instanceState", .children = in_state},
    {"blockDeviceMapping", ITEMS(in_mapping, end_mapping)},
    {"networkInterfaceSet", ITEMS(in_attached_interface, end_attached_interface)},
    {0},
};
static const struct xml_node in_reservation[] = {
    {"instancesSet", ITEMS(in_instance, end_resource), .required = true},
    {0},
};
static const struct xml_node in_volume[] = {
    {"volumeId", XML_TEXT(struct listing, resource.id), .required = true},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {0},
};
static const struct xml_node in_interface[] = {
    {"networkInterfaceId", XML_TEXT(struct listing, resource.id), .required = true},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {0},
};
static const struct xml_node in_template[] = {
    {"launchTemplateId", XML_TEXT(struct listing, resource.id), .required = true},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {"operator", .children = in_operator},
    {0},
};

/* A backslash would escape what follows it. The wildcard in its place matches it, and keeps the value's length. */
static void add_filter_value(struct buf *form, size_t index, const char *value)
{
    AUTO_FREE char *pattern = xstrdup(value);
    for (char *at = pattern; (at = strchr(at, '\\'));)
        *at = '?';
    form_add_item(form, "Filter.1.Value", index, NULL, pattern);
}

static void build_listing(struct buf *form, const struct aws_operation *operation, const struct ec2_filter *filter,
                          const char *page_size, const char *token)
{
    assert(filter->values.len > 0 && filter->values.len <= EC2_FILTER_VALUES_PER_CALL);
    form_begin(form, operation->action, EC2_API_VERSION);
    form_add(form, "IncludeManagedResources", "true");
    form_add(form, "MaxResults", page_size);
    form_add(form, "Filter.1.Name", filter->name);
    for (size_t i = 0; i < filter->values.len; i++)
        add_filter_value(form, i, filter->values.items[i]);
    form_add(form, "NextToken", token);
}

static bool parse_listing(struct aws_page *page, const char *root_name, struct xml_node list, struct error *error)
{
    list.required = true;
    const struct xml_node in_response[] = {list, {"nextToken", XML_TEXT(struct listing, next_token)}, {0}};
    const struct xml_node root[] = {{root_name, .children = in_response}, {0}};
    CLEANUP(listing_done) struct listing listing = {.resources = page->result};
    if (!xml_read(page->body, page->length, root, &listing, error))
        return false;
    page->next_token = TAKE(listing.next_token);
    return true;
}

/* A page must fit the limit on replies, and a node that lists an address for each of 250 pods takes some 70 KB. */
static void build_instances(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_instances, arguments, "150", token);
}

static void build_volumes(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_volumes, arguments, "500", token);
}

static void build_interfaces(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_interfaces, arguments, "500", token);
}

static void build_templates(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_templates, arguments, "200", token);
}

static bool parse_instances(struct aws_page *page, struct error *error)
{
    const struct xml_node list = {"reservationSet", ITEMS(in_reservation, NULL)};
    return parse_listing(page, "DescribeInstancesResponse", list, error);
}

static bool parse_volumes(struct aws_page *page, struct error *error)
{
    const struct xml_node list = {"volumeSet", ITEMS(in_volume, end_resource)};
    return parse_listing(page, "DescribeVolumesResponse", list, error);
}

static bool parse_interfaces(struct aws_page *page, struct error *error)
{
    const struct xml_node list = {"networkInterfaceSet", ITEMS(in_interface, end_resource)};
    return parse_listing(page, "DescribeNetworkInterfacesResponse", list, error);
}

static bool parse_templates(struct aws_page *page, struct error *error)
{
    const struct xml_node list = {"launchTemplates", ITEMS(in_template, end_resource)};
    return parse_listing(page, "DescribeLaunchTemplatesResponse", list, error);
}

#define LISTING(name, build_fn, parse_fn)                                                                              \
    {                                                                                                                  \
        .service = SERVICE_EC2, .action = (name), .build = (build_fn), .parse = (parse_fn),                            \
        .result_size = sizeof(struct ec2_list), .result_done = result_done                                             \
    }

const struct aws_operation ec2_describe_instances = LISTING("DescribeInstances", build_instances, parse_instances);
const struct aws_operation ec2_describe_volumes = LISTING("DescribeVolumes", build_volumes, parse_volumes);
const struct aws_operation ec2_describe_interfaces =
    LISTING("DescribeNetworkInterfaces", build_interfaces, parse_interfaces);
const struct aws_operation ec2_describe_templates =
    LISTING("DescribeLaunchTemplates", build_templates, parse_templates);
