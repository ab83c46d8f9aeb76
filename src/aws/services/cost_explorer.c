#include "ekstagd/aws/services/cost_explorer.h"

#include "ekstagd/aws/json.h"
#include "ekstagd/aws/operation.h"

static void build(struct aws_request *request, const void *arguments, const char *token)
{
    json_t *keys = json_array();
    VEC_EACH (key, (const struct strvec *)arguments)
        json_array_append_new(keys, json_string(*key));
    json_write(&request->json, json_pack("{s:o, s:s*}", "TagKeys", keys, "NextToken", token));
}

static bool parse(struct aws_page *page, struct error *error)
{
    json_auto_t *root = json_read_object(page->body, page->length, error);
    json_t *list, *entry;
    const char *token, *key, *status;
    size_t index;
    if (!root || !json_member(root, "CostAllocationTags", JSON_ARRAY, &list, error) ||
        !json_text(root, "NextToken", &token, error))
        return false;
    json_array_foreach (list, index, entry) {
        if (!json_text(entry, "TagKey", &key, error) || !json_text(entry, "Status", &status, error))
            return false;
        if (!key || !status)
            return error_set(error, "an entry lacks its key or its status");
        tagset_put(page->result, key, status, false);
    }
    page->next_token = xstrdup(token);
    return true;
}

static void result_done(void *result)
{
    tagset_done(result);
}

const struct aws_operation cost_explorer_list_keys = {.service = SERVICE_COST_EXPLORER,
                                                      .action = "ListCostAllocationTags",
                                                      .build = build,
                                                      .parse = parse,
                                                      .result_size = sizeof(struct tagset),
                                                      .result_done = result_done};
