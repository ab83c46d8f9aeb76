#include "ekstagd/aws/services/ec2.h"

#include "ekstagd/aws/form.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/timestamp.h"
#include "ekstagd/aws/xml.h"
#include "ekstagd/base/text.h"

#include <assert.h>
#include <string.h>

struct reader {
    struct listed_set *resources;
    struct listed resource;
    char *state, *managed, *launch_time, *attach_time, *key, *value, *attachment_id, *ends_with_instance, *next_token;
    char *class_name, *size, *threads;
};

static void reader_done(struct reader *reader)
{
    listed_done(&reader->resource);
    free(reader->state);
    free(reader->managed);
    free(reader->launch_time);
    free(reader->attach_time);
    free(reader->key);
    free(reader->value);
    free(reader->attachment_id);
    free(reader->ends_with_instance);
    free(reader->next_token);
    free(reader->class_name);
    free(reader->size);
    free(reader->threads);
}

static bool end_tag(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *value = TAKE(reader->value);
    tagset_put(&reader->resource.tags, reader->key, value ? value : "", false);
    return reader->key[0] != '\0';
}

/* A stop and a start renew an instance's launch time, but not that at which its root volume was attached. */
static void note_time(struct reader *reader, char **taken)
{
    AUTO_FREE char *text = TAKE(*taken);
    double time, *earliest = &reader->resource.launched_at;
    if (text && timestamp_parse_iso(text, &time) && (*earliest == 0 || time < *earliest))
        *earliest = time;
}

static bool end_mapping(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *id = TAKE(reader->attachment_id);
    AUTO_FREE char *ends_with_instance = TAKE(reader->ends_with_instance);
    note_time(reader, &reader->attach_time);
    if (id && str_eq(ends_with_instance, "true"))
        strvec_add(&reader->resource.attached, id);
    return true;
}

static bool end_attached_interface(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *id = TAKE(reader->attachment_id);
    strvec_add(&reader->resource.attached, id);
    return true;
}

/* It only informs, so one that makes no sense is unknown, and fails no listing. */
static unsigned take_number(char **taken, unsigned if_absent, unsigned long most)
{
    AUTO_FREE char *text = TAKE(*taken);
    char *end;
    unsigned long number = text ? strtoul(text, &end, 10) : if_absent;
    return (text && *end) || number > most ? 0 : (unsigned)number;
}

static bool end_resource(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *state = TAKE(reader->state);
    AUTO_FREE char *managed = TAKE(reader->managed);
    note_time(reader, &reader->launch_time);
    CLEANUP(listed_done) struct listed resource = TAKE(reader->resource);
    AUTO_FREE char *class_name = TAKE(reader->class_name);
    unsigned size = take_number(&reader->size, 0, 1U << 24) * take_number(&reader->threads, 1, 64);
    resource.footprint = footprint_make(class_name, state, size);
    if (!resource.id[0])
        return false;
    resource.managed = str_eq(managed, "true");
    if (!str_eq(state, "shutting-down") && !str_eq(state, "terminated") && !str_eq(state, "deleting") &&
        !str_eq(state, "deleted"))
        *VEC_PUSH(reader->resources) = TAKE(resource);
    return true;
}

static bool end_volume_attachment(void *context)
{
    struct reader *reader = context;
    AUTO_FREE char *id = TAKE(reader->attachment_id);
    AUTO_FREE char *ends_with_instance = TAKE(reader->ends_with_instance);
    reader->resource.ends_with_node |= str_eq(ends_with_instance, "true");
    if (id && reader->resource.parent_id)
        strvec_add(&reader->resource.attached, id);
    else if (id)
        reader->resource.parent_id = TAKE(id);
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
    {"key", XML_TEXT(struct reader, key), .required = true},
    {"value", XML_TEXT(struct reader, value)},
    {0},
};
static const struct xml_node in_operator[] = {{"managed", XML_TEXT(struct reader, managed)}, {0}};
static const struct xml_node in_state[] = {{"name", XML_TEXT(struct reader, state)}, {0}};
static const struct xml_node in_cpu_options[] = {
    {"coreCount", XML_TEXT(struct reader, size)},
    {"threadsPerCore", XML_TEXT(struct reader, threads)},
    {0},
};
static const struct xml_node in_ebs[] = {
    {"volumeId", XML_TEXT(struct reader, attachment_id)},
    {"attachTime", XML_TEXT(struct reader, attach_time)},
    {"deleteOnTermination", XML_TEXT(struct reader, ends_with_instance)},
    {0},
};
static const struct xml_node in_mapping[] = {{"ebs", .children = in_ebs}, {0}};
static const struct xml_node in_attached_interface[] = {
    {"networkInterfaceId", XML_TEXT(struct reader, attachment_id), .required = true},
    {0},
};

/* EC2 leaves out the tag set of a resource that has no tags. */
static const struct xml_node in_instance[] = {
    {"instanceId", XML_TEXT(struct reader, resource.id), .required = true},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {"launchTime", XML_TEXT(struct reader, launch_time)},
    {"instanceState", .children = in_state},
    {"instanceType", XML_TEXT(struct reader, class_name)},
    {"cpuOptions", .children = in_cpu_options},
    {"blockDeviceMapping", ITEMS(in_mapping, end_mapping)},
    {"networkInterfaceSet", ITEMS(in_attached_interface, end_attached_interface)},
    {0},
};
static const struct xml_node in_reservation[] = {
    {"instancesSet", ITEMS(in_instance, end_resource), .required = true},
    {0},
};
static const struct xml_node in_volume[] = {
    {"volumeId", XML_TEXT(struct reader, resource.id), .required = true},
    {"snapshotId", XML_TEXT(struct reader, resource.restored_from)},
    {"status", XML_TEXT(struct reader, state)},
    {"volumeType", XML_TEXT(struct reader, class_name)},
    {"size", XML_TEXT(struct reader, size)},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {0},
};
static const struct xml_node in_attachment[] = {{"instanceId", XML_TEXT(struct reader, resource.parent_id)}, {0}};
static const struct xml_node in_interface[] = {
    {"networkInterfaceId", XML_TEXT(struct reader, resource.id), .required = true},
    {"attachment", .children = in_attachment},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {0},
};
static const struct xml_node in_volume_attachment[] = {
    {"instanceId", XML_TEXT(struct reader, attachment_id)},
    {"deleteOnTermination", XML_TEXT(struct reader, ends_with_instance)},
    {0},
};
static const struct xml_node in_lasting_volume[] = {
    {"volumeId", XML_TEXT(struct reader, resource.id), .required = true},
    {"snapshotId", XML_TEXT(struct reader, resource.restored_from)},
    {"status", XML_TEXT(struct reader, state)},
    {"volumeType", XML_TEXT(struct reader, class_name)},
    {"size", XML_TEXT(struct reader, size)},
    {"attachmentSet", ITEMS(in_volume_attachment, end_volume_attachment)},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {0},
};
static const struct xml_node in_snapshot[] = {
    {"snapshotId", XML_TEXT(struct reader, resource.id), .required = true},
    {"volumeId", XML_TEXT(struct reader, resource.parent_id)},
    {"status", XML_TEXT(struct reader, state)},
    {"volumeSize", XML_TEXT(struct reader, size)},
    {"tagSet", ITEMS(in_tag, end_tag)},
    {0},
};
static const struct xml_node in_template[] = {
    {"launchTemplateId", XML_TEXT(struct reader, resource.id), .required = true},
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

static void build_listing(struct buf *form, const struct aws_operation *operation, const struct listing_filter *filter,
                          unsigned page_size, const char *token)
{
    assert(filter->values.len <= FILTER_VALUES_PER_CALL);
    form_begin(form, operation->action, EC2_API_VERSION);
    /* Snapshots are never hidden, and other accounts' public ones come unless they are ruled out. */
    if (operation == &ec2_describe_snapshots)
        form_add(form, "Owner.1", "self");
    else
        form_add(form, "IncludeManagedResources", "true");
    buf_printf(form, "&MaxResults=%u", page_size);
    form_add(form, "Filter.1.Name", filter->name);
    for (size_t i = 0; i < filter->values.len; i++)
        add_filter_value(form, i, filter->values.items[i]);
    form_add(form, "NextToken", token);
}

static bool parse_listing(struct aws_page *page, const char *root_name, struct xml_node list, struct error *error)
{
    list.required = true;
    const struct xml_node in_response[] = {list, {"nextToken", XML_TEXT(struct reader, next_token)}, {0}};
    const struct xml_node root[] = {{root_name, .children = in_response}, {0}};
    CLEANUP(reader_done) struct reader reader = {.resources = page->result};
    if (!xml_read(page->body, page->length, root, &reader, error))
        return false;
    page->next_token = TAKE(reader.next_token);
    return true;
}

static void build_instances(struct aws_request *request, const void *arguments, const char *token)
{
    /* A node that lists an address for each of 250 pods takes some 70 KB. */
    const struct listing_filter *filter = arguments;
    build_listing(&request->form, &ec2_describe_instances, filter, filter->small_pages ? 150 : 1000, token);
}

static void build_volumes(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_volumes, arguments, 500, token);
}

static void build_interfaces(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_interfaces, arguments, 1000, token);
}

static void build_templates(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_templates, arguments, 200, token);
}

static void build_snapshots(struct aws_request *request, const void *arguments, const char *token)
{
    build_listing(&request->form, &ec2_describe_snapshots, arguments, 1000, token);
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

static bool parse_lasting_volumes(struct aws_page *page, struct error *error)
{
    const struct xml_node list = {"volumeSet", ITEMS(in_lasting_volume, end_resource)};
    return parse_listing(page, "DescribeVolumesResponse", list, error);
}

static bool parse_snapshots(struct aws_page *page, struct error *error)
{
    const struct xml_node list = {"snapshotSet", ITEMS(in_snapshot, end_resource)};
    return parse_listing(page, "DescribeSnapshotsResponse", list, error);
}

#define LISTING(name, build_fn, parse_fn)                                                                              \
    {                                                                                                                  \
        .service = SERVICE_EC2, .action = (name), .build = (build_fn), .parse = (parse_fn),                            \
        .result_size = sizeof(struct listed_set), .result_done = listed_set_done                                       \
    }

const struct aws_operation ec2_describe_instances = LISTING("DescribeInstances", build_instances, parse_instances);
const struct aws_operation ec2_describe_volumes = LISTING("DescribeVolumes", build_volumes, parse_volumes);
const struct aws_operation ec2_describe_interfaces =
    LISTING("DescribeNetworkInterfaces", build_interfaces, parse_interfaces);
const struct aws_operation ec2_describe_templates =
    LISTING("DescribeLaunchTemplates", build_templates, parse_templates);
const struct aws_operation ec2_describe_lasting_volumes =
    LISTING("DescribeVolumes", build_volumes, parse_lasting_volumes);
const struct aws_operation ec2_describe_snapshots = LISTING("DescribeSnapshots", build_snapshots, parse_snapshots);
