#include "ekstagd/aws/json.h"

#include "ekstagd/aws/wiping.h"

json_t *json_read_object(const char *document, size_t length, struct error *error)
{
    json_set_alloc_funcs(xmalloc, wiping_free);
    json_t *root = json_loadb(document, length, JSON_REJECT_DUPLICATES, NULL);
    if (json_is_object(root))
        return root;
    json_decref(root);
    error_set(error, "not a JSON object");
    return NULL;
}

bool json_member(const json_t *object, const char *name, json_type type, json_t **member, struct error *error)
{
    json_t *found = json_object_get(object, name);
    *member = NULL;
    if (!found || json_is_null(found))
        return true;
    if (json_typeof(found) != type)
        return error_set(error, "\"%s\" has the wrong type", name);
    *member = found;
    return true;
}

bool json_text(const json_t *object, const char *name, const char **text, struct error *error)
{
    json_t *member;
    bool valid = json_member(object, name, JSON_STRING, &member, error);
    *text = json_string_value(member);
    return valid;
}
