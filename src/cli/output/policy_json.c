#include "ekstagd/cli/output/policy_json.h"

#include "ekstagd/base/text.h"

#include <string.h>

static void set(json_t *object, const char *key, json_t *value)
{
    require_memory(json_object_set_new(object, key, value) == 0);
}

static void append(json_t *array, json_t *value)
{
    require_memory(json_array_append_new(array, value) == 0);
}

static json_t *one_or_many(const struct strvec *list)
{
    if (list->len == 1)
        return json_string(list->items[0]);
    json_t *array = json_array();
    VEC_EACH (item, list)
        append(array, json_string(*item));
    return array;
}

static json_t *conditions_of(const struct statement *statement)
{
    json_t *conditions = json_object();
    VEC_EACH (condition, &statement->conditions) {
        const char *test = iam_operator_name(condition->test);
        if (!json_object_get(conditions, test))
            set(conditions, test, json_object());
        set(json_object_get(conditions, test), condition->key, one_or_many(&condition->values));
    }
    return conditions;
}

/* A Sid may be used only once. */
static json_t *sid_of(const struct statements *statements, const struct statement *statement)
{
    size_t number = 1;
    for (const struct statement *earlier = statements->items; earlier < statement; earlier++)
        number += str_eq(earlier->purpose, statement->purpose);
    return number == 1 ? json_string(statement->purpose) : json_sprintf("%s%zu", statement->purpose, number);
}

static json_t *policy_with(json_t *statements)
{
    return json_pack("{ss so}", "Version", "2012-10-17", "Statement", statements);
}

json_t *policy_json(struct statements *statements)
{
    statements_condense(statements);
    json_t *list = json_array();
    VEC_EACH (statement, statements)
        append(list, json_pack("{so ss so so so*}", "Sid", sid_of(statements, statement), "Effect",
                               statement->denies ? "Deny" : "Allow", "Action", one_or_many(&statement->actions),
                               "Resource", one_or_many(&statement->resources), "Condition",
                               statement->conditions.len ? conditions_of(statement) : NULL));
    return policy_with(list);
}

size_t policy_size(const json_t *policy)
{
    return json_dumpb(policy, NULL, 0, JSON_COMPACT | JSON_ENSURE_ASCII);
}

json_t *policy_split(const json_t *policy)
{
    json_t *parts = json_array(), *part = NULL, *statement;
    size_t index;
    json_array_foreach (json_object_get(policy, "Statement"), index, statement) {
        if (!part || policy_size(part) + strlen(",") + policy_size(statement) > MANAGED_POLICY_LIMIT) {
            part = policy_with(json_array());
            append(parts, part);
        }
        append(json_object_get(part, "Statement"), json_incref(statement));
    }
    return parts;
}
