#include "ekstagd/config/misplaced.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/values.h"
#include "ekstagd/core/kinds.h"

#define TOP "at the top level"
#define LAYER "directly under \"defaults\", or in a rule of \"groups\""
#define SOURCE "under a source, such as \"tags\""
#define MAPPING "under a key of \"mapped_tags\""

/* Which single values give a setting away. A plain word, such as "owner" or "policy", is a common key of tags too. */
enum sign {
    SIGN_NONE,
    SIGN_ANY,
    SIGN_BOOLEAN,
    SIGN_DURATION,
    SIGN_ADDRESS,
    SIGN_POLICY,
    SIGN_TYPE,
};

static const struct setting {
    const char *name, *home;
    enum sign sign;
} settings[] = {
    {"clusters", TOP, SIGN_NONE},
    {"exclude_clusters", TOP, SIGN_ANY},
    {"targets", TOP, SIGN_NONE},
    {"owner", TOP, SIGN_NONE},
    {"interval", TOP, SIGN_DURATION},
    {"refresh", TOP, SIGN_DURATION},
    {"rate_limit", TOP, SIGN_NONE},
    {"protected_keys", TOP, SIGN_ANY},
    {"max_removals", TOP, SIGN_ANY},
    {"paused", TOP, SIGN_BOOLEAN},
    {"listen", TOP, SIGN_ADDRESS},
    {"queue_url", TOP, SIGN_ANY},
    {"approve", TOP, SIGN_NONE},
    {"tag_policy", TOP, SIGN_BOOLEAN},
    {"defaults", TOP, SIGN_NONE},
    {"groups", TOP, SIGN_NONE},
    {"match", "in a rule of \"groups\"", SIGN_NONE},
    {"labels", LAYER, SIGN_BOOLEAN},
    {"taints", LAYER, SIGN_BOOLEAN},
    {"tags", LAYER, SIGN_BOOLEAN},
    {"cluster_tags", LAYER, SIGN_ANY},
    {"hints", LAYER, SIGN_BOOLEAN},
    {"extra_tags", LAYER, SIGN_ANY},
    {"mapped_tags", LAYER, SIGN_ANY},
    {"startup_taints", LAYER, SIGN_ANY},
    {"running", LAYER, SIGN_TYPE},
    {"attached_volumes", LAYER, SIGN_ANY},
    {"policy", LAYER, SIGN_POLICY},
    {"on_conflict", "under one tag's key, or " LAYER, SIGN_ANY},
    {"propagate_at_launch", "under one tag's key, beside its \"value\" or \"from\", or " SOURCE, SIGN_ANY},
    {"enabled", SOURCE, SIGN_BOOLEAN},
    {"prefix", SOURCE, SIGN_NONE},
    {"include", SOURCE, SIGN_NONE},
    {"exclude", SOURCE, SIGN_NONE},
    {"from", MAPPING, SIGN_NONE},
    {"values", MAPPING, SIGN_NONE},
    {"allowed", MAPPING, SIGN_NONE},
    {"default", MAPPING ", beside \"from\"", SIGN_NONE},
    {"ignore_case", MAPPING, SIGN_ANY},
};

static const struct setting *setting_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (str_eq(settings[i].name, name))
            return &settings[i];
    return NULL;
}

const char *misplaced_home(const char *name)
{
    const struct setting *setting = setting_named(name);
    return setting ? setting->home : NULL;
}

static bool shows_sign(enum sign sign, const char *text)
{
    struct error ignored;
    bool on;
    double seconds;
    return sign == SIGN_ANY || (sign == SIGN_BOOLEAN && value_parse_boolean(text, &on, &ignored)) ||
           (sign == SIGN_DURATION && value_parse_duration(text, &seconds, &ignored)) ||
           (sign == SIGN_ADDRESS && value_check_listen(text, &ignored)) || (sign == SIGN_TYPE && types_named(text)) ||
           (sign == SIGN_POLICY && (str_eq(text, "sync") || str_eq(text, "upsert-only")));
}

static bool suits(const struct setting *setting, const struct node *value)
{
    if (value->type == NODE_SCALAR)
        return !node_is_null(value) && shows_sign(setting->sign, value->text);
    return value->type == NODE_LIST || !(node_get(value, "value") || node_get(value, "from"));
}

static bool refuse(const struct node *key, const char *taken_for, struct error *error)
{
    return node_fail(key, error,
                     "%s is a setting, but is indented so that it would be %s; it belongs %s. If that is meant, "
                     "write \"%s\" in quotes",
                     key->text, taken_for, misplaced_home(key->text), key->text);
}

static bool check(const struct node_pair *pair, const char *taken_for, struct error *error)
{
    const struct setting *setting = pair->key->plain ? setting_named(pair->key->text) : NULL;
    return !setting || !suits(setting, pair->value) || refuse(pair->key, taken_for, error);
}

bool misplaced_check_extra_tag(const struct node_pair *pair, struct error *error)
{
    return check(pair, "the key of an extra tag", error);
}

bool misplaced_check_mapped_tag(const struct node_pair *pair, struct error *error)
{
    static const char taken_for[] = "the key of a mapped tag";
    bool is_single_value = pair->value->type == NODE_SCALAR && !node_is_null(pair->value);
    if (pair->key->plain && misplaced_home(pair->key->text) && is_single_value)
        return refuse(pair->key, taken_for, error);
    return check(pair, taken_for, error);
}

bool misplaced_check_value(const struct node_pair *pair, const struct node *mapping, bool maps_namespaces,
                           struct error *error)
{
    static const char taken_for[] = "an entry of \"values\"";
    bool is_indented = pair->key->column == node_get(mapping, "values")->column;
    if (pair->key->plain && str_eq(pair->key->text, "default") && !node_get(mapping, "default") && is_indented &&
        !maps_namespaces)
        return refuse(pair->key, taken_for, error);
    return check(pair, taken_for, error);
}

bool misplaced_needs_quotes(const char *key, const char *value)
{
    const struct setting *setting = setting_named(key);
    return setting && value && (str_eq(key, "default") || shows_sign(setting->sign, value));
}
