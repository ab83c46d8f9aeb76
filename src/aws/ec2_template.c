#include "ekstagd/aws/ec2.h"
#include "ekstagd/aws/form.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/xml.h"
#include "ekstagd/base/text.h"

struct version {
    char *metadata_tags;
};

static const struct xml_node in_metadata[] = {{"instanceMetadataTags", XML_TEXT(struct version, metadata_tags)}, {0}};
static const struct xml_node in_data[] = {{"metadataOptions", .children = in_metadata}, {0}};
static const struct xml_node in_version[] = {{"launchTemplateData", .children = in_data, .required = true}, {0}};
static const struct xml_node in_versions[] = {{"item", .children = in_version, .required = true}, {0}};
static const struct xml_node in_response[] = {
    {"launchTemplateVersionSet", .children = in_versions, .required = true},
    {0},
};

static void build(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    const struct template_ref *ref = arguments;
    form_begin(&request->form, ec2_describe_template_version.action, EC2_API_VERSION);
    form_add(&request->form, "IncludeManagedResources", "true");
    form_add(&request->form, ref->id ? "LaunchTemplateId" : "LaunchTemplateName", ref->id ? ref->id : ref->name);
    form_add(&request->form, "LaunchTemplateVersion.1", ref->version ? ref->version : "$Default");
}

static bool parse(struct aws_page *page, struct error *error)
{
    static const struct xml_node root[] = {{"DescribeLaunchTemplateVersionsResponse", .children = in_response}, {0}};
    struct template_facts *facts = page->result;
    struct version version = {0};
    bool parsed = xml_read(page->body, page->length, root, &version, error);
    facts->metadata_tags = str_eq(version.metadata_tags, "enabled");
    free(version.metadata_tags);
    return parsed;
}

static void result_done(void *result)
{
    template_facts_done(result);
}

const struct aws_operation ec2_describe_template_version = {
    .service = SERVICE_EC2,
    .action = "DescribeLaunchTemplateVersions",
    .build = build,
    .parse = parse,
    .result_size = sizeof(struct template_facts),
    .result_done = result_done,
};
