#include "ekstagd/aws/form.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/aws/services/ec2.h"
#include "ekstagd/aws/xml.h"

static void build_write(struct buf *form, const struct aws_operation *operation, const struct tag_write *write)
{
    /* Not an assertion, which a packager can compile out: DeleteTags without a tag removes every tag. */
    if (write->tag_count == 0)
        abort();
    form_begin(form, operation->action, EC2_API_VERSION);
    for (size_t i = 0; i < write->resources->len; i++)
        form_add_item(form, "ResourceId", i, NULL, write->resources->items[i]);
    for (size_t i = 0; i < write->tag_count; i++) {
        form_add_item(form, "Tag", i, "Key", write->tags[i].key);
        form_add_item(form, "Tag", i, "Value", operation == &ec2_delete_tags ? NULL : write->tags[i].value);
    }
}

static void build_try_create(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    build_write(&request->form, &ec2_try_create_tags, arguments);
    form_add(&request->form, "DryRun", "true");
}

static void build_try_delete(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    build_write(&request->form, &ec2_try_delete_tags, arguments);
    form_add(&request->form, "DryRun", "true");
}

static void build_create(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    build_write(&request->form, &ec2_create_tags, arguments);
}

static void build_delete(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    build_write(&request->form, &ec2_delete_tags, arguments);
}

static bool parse_create(struct aws_page *page, struct error *error)
{
    static const struct xml_node root[] = {{.name = "CreateTagsResponse"}, {0}};
    return xml_read(page->body, page->length, root, NULL, error);
}

static bool parse_delete(struct aws_page *page, struct error *error)
{
    static const struct xml_node root[] = {{.name = "DeleteTagsResponse"}, {0}};
    return xml_read(page->body, page->length, root, NULL, error);
}

const struct aws_operation ec2_create_tags = {
    .service = SERVICE_EC2,
    .action = "CreateTags",
    .is_write = true,
    .build = build_create,
    .parse = parse_create,
};

const struct aws_operation ec2_delete_tags = {
    .service = SERVICE_EC2,
    .action = "DeleteTags",
    .is_write = true,
    .build = build_delete,
    .parse = parse_delete,
};

const struct aws_operation ec2_try_create_tags = {
    .service = SERVICE_EC2,
    .action = "CreateTags",
    .is_write = true,
    .build = build_try_create,
    .parse = parse_create,
};

const struct aws_operation ec2_try_delete_tags = {
    .service = SERVICE_EC2,
    .action = "DeleteTags",
    .is_write = true,
    .build = build_try_delete,
    .parse = parse_delete,
};
