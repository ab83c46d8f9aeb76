#include "ekstagd/config/fields.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/lookalikes.h"
#include "ekstagd/config/misplaced.h"
#include "ekstagd/config/names.h"

bool field_blame(const struct node *node, const char *name, struct error *error)
{
    return node_fail(node, error, "%.140s: %s", name, error->message);
}

char *field_origin(const struct node *node)
{
    return xasprintf("%s:%zu", node->path, node->line);
}

const struct node *field_section(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    return node && !node_is_blank(node) ? node : NULL;
}

bool field_expect(const struct node *node, const char *name, enum node_type type, struct error *error)
{
    static const char *const types[] = {"a single value", "a list, such as [a, b]", "a map of keys and values"};
    static const char *const found[] = {"a single value", "a list", "a map"};
    const char *nothing = node_is_blank(node) ? "nothing" : node_is_null(node) ? "null" : NULL;
    if (node->type == type && !nothing)
        return true;
    if (node->type == NODE_SCALAR && !lookalikes_check(node->typed, !node->plain, ROLE_NAME, error))
        return field_blame(node, name, error);
    return node_fail(node, error, "%.140s: expected %s, but found %s", name, types[type],
                     nothing ? nothing : found[node->type]);
}

bool field_expect_map(const struct node *node, const char *name, const char *const *keys, struct error *error)
{
    if (!field_expect(node, name, NODE_MAP, error))
        return false;
    VEC_EACH (pair, &node->pairs) {
        unsigned index;
        if (names_find(keys, "key", pair->key->text, &index, error))
            continue;
        bool close;
        names_nearest(keys, pair->key->text, &close);
        if (!close && misplaced_home(pair->key->text))
            error_set(error, "%s; it belongs %s", error->message, misplaced_home(pair->key->text));
        return field_blame(pair->key, name, error);
    }
    return true;
}

static bool check_as_typed(const struct node *node, bool is_value, struct error *error)
{
    if (node->folded)
        return error_set(error,
                         "\"%.140s\" is joined from several lines; mend the indentation of the next line, or add "
                         "the missing comma. If it is meant, put quotes around it",
                         node->text);
    if (glob_match("*\n", node->typed))
        return error_set(error, "\"%.140s\" ends with a line break; write it on one line, or after >- in place of >",
                         node->text);
    return is_value || lookalikes_check(node->typed, !node->plain, ROLE_NAME, error);
}

bool field_check(const struct node *node, const char *name, value_check_fn *check, struct error *error)
{
    if (!field_expect(node, name, NODE_SCALAR, error))
        return false;
    bool is_value = check == value_check_template;
    return (check_as_typed(node, is_value, error) && check(node->text, error)) || field_blame(node, name, error);
}

bool field_text(const struct node *map, const char *key, value_check_fn *check, char **text, struct error *error)
{
    const struct node *node = node_get(map, key);
    if (!node)
        return true;
    if (!field_check(node, key, check, error))
        return false;
    str_replace(text, node->text);
    return true;
}

bool field_list(const struct node *map, const char *key, value_check_fn *check, struct strvec *list,
                struct error *error)
{
    const struct node *node = node_get(map, key);
    if (!node)
        return true;
    if (!field_expect(node, key, NODE_LIST, error))
        return false;
    VEC_EACH (item, &node->items) {
        if (!field_check(*item, key, check, error))
            return false;
        strvec_add(list, (*item)->text);
    }
    return true;
}

bool field_boolean(const struct node *map, const char *key, bool *value, struct error *error)
{
    const struct node *node = node_get(map, key);
    if (node && node->type != NODE_SCALAR)
        return node_fail(node, error, "%s: expected true or false", key);
    return !node || value_parse_boolean(node->text, value, error) || field_blame(node, key, error);
}

bool field_choice(const struct node *map, const char *key, const char *const *names, unsigned *index,
                  struct error *error)
{
    const struct node *node = node_get(map, key);
    return !node || (field_expect(node, key, NODE_SCALAR, error) &&
                     (names_find(names, "value", node->text, index, error) || field_blame(node, key, error)));
}

bool field_on_conflict(const struct node *map, struct key_conflict *setting, struct error *error)
{
    const char *const names[] = {on_conflict_name(CONFLICT_KEEP), on_conflict_name(CONFLICT_ADOPT),
                                 on_conflict_name(CONFLICT_OVERWRITE), NULL};
    unsigned choice = CONFLICT_KEEP;
    bool valid = field_choice(map, "on_conflict", names, &choice, error);
    *setting = (struct key_conflict){node_get(map, "on_conflict") != NULL, choice};
    return valid;
}

bool field_number(const struct node *map, const char *key,
                  bool (*parse)(const char *text, double *number, struct error *error), double *number,
                  struct error *error)
{
    const struct node *node = node_get(map, key);
    return !node || (field_expect(node, key, NODE_SCALAR, error) &&
                     (parse(node->text, number, error) || field_blame(node, key, error)));
}
