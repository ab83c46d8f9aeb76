#include "ekstagd/core/statement.h"

#include "ekstagd/base/text.h"

#include <string.h>

/* In characters. A statement with a few such lists still fits in a managed policy. */
#define LIST_LIMIT 2000

const char *iam_operator_name(enum iam_operator test)
{
    static const char *const names[] = {"StringLike", "ForAllValues:StringLike", "ForAllValues:StringNotLike",
                                        "ForAnyValue:StringLike", "Null"};
    return names[test];
}

static void put_escaped(struct buf *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            buf_printf(out, "${%c}", *text);
        else
            buf_putc(out, *text);
    }
}

char *iam_pattern(const char *literal, const char *glob)
{
    struct buf pattern = {0};
    put_escaped(&pattern, literal, "*?$");
    put_escaped(&pattern, glob, "$");
    return buf_take(&pattern);
}

void iam_patterns_add(struct strvec *patterns, const char *pattern)
{
    if (strvec_contains(patterns, pattern) || strvec_contains(patterns, "*"))
        return;
    if (str_eq(pattern, "*"))
        strvec_done(patterns);
    strvec_add(patterns, pattern);
}

/* It matches no less than the pattern, which may go on with an escape such as ${*}. */
static char *loose_glob(const char *pattern)
{
    size_t plain = strcspn(pattern, "$");
    return xasprintf("%.*s%s", (int)plain, pattern, pattern[plain] ? "*" : "");
}

bool iam_patterns_may_overlap(const char *left, const char *right)
{
    AUTO_FREE char *left_glob = loose_glob(left);
    AUTO_FREE char *right_glob = loose_glob(right);
    return glob_may_overlap(left_glob, right_glob);
}

static struct iam_condition *find_condition(const struct statement *statement, enum iam_operator test, const char *key)
{
    VEC_EACH (condition, &statement->conditions)
        if (condition->test == test && str_eq(condition->key, key))
            return condition;
    return NULL;
}

void statement_require(struct statement *statement, enum iam_operator test, const char *key, const char *value)
{
    struct iam_condition *condition = find_condition(statement, test, key);
    if (!condition) {
        condition = VEC_PUSH(&statement->conditions);
        *condition = (struct iam_condition){.test = test, .key = xstrdup(key)};
    }
    iam_patterns_add(&condition->values, value);
}

bool statement_admits_tags(const struct statement *statement, const struct tagset *tags)
{
    bool meets = true;
    VEC_EACH (condition, &statement->conditions) {
        const char *key = str_after(condition->key, RESOURCE_TAG), *value = key ? tagset_value(tags, key) : NULL;
        if (key && condition->test == IAM_NULL)
            meets &= strvec_contains(&condition->values, value ? "false" : "true");
        else if (key)
            meets &= value && glob_match_any(&condition->values, value);
    }
    return meets;
}

bool statements_grant(const struct statements *statements, const char *action)
{
    VEC_EACH (statement, statements)
        if (!statement->denies && strvec_contains(&statement->actions, action))
            return true;
    return false;
}

static void statement_done(struct statement *statement)
{
    strvec_done(&statement->actions);
    strvec_done(&statement->resources);
    VEC_EACH (condition, &statement->conditions) {
        free(condition->key);
        strvec_done(&condition->values);
    }
    VEC_FREE(&statement->conditions);
}

static bool includes(const struct strvec *list, const struct strvec *part)
{
    VEC_EACH (item, part)
        if (!strvec_contains(list, *item))
            return false;
    return true;
}

static bool same_set(const struct strvec *left, const struct strvec *right)
{
    return left->len == right->len && includes(left, right);
}

static void add_all(struct strvec *list, const struct strvec *additions)
{
    VEC_EACH (addition, additions)
        iam_patterns_add(list, *addition);
}

static bool lists_alternatives(const struct iam_condition *condition)
{
    return condition->test == IAM_LIKE || condition->test == IAM_ANY_LIKE;
}

/* Two statements are one if they differ in a single list of alternatives. */
static bool fold(struct statement *into, const struct statement *from)
{
    if (into->denies != from->denies || !same_set(&into->actions, &from->actions) ||
        into->conditions.len != from->conditions.len)
        return false;

    struct strvec *list = &into->resources;
    const struct strvec *additions = &from->resources;
    bool differs = !same_set(list, additions);
    VEC_EACH (ours, &into->conditions) {
        const struct iam_condition *theirs = find_condition(from, ours->test, ours->key);
        if (!theirs)
            return false;
        if (same_set(&ours->values, &theirs->values))
            continue;
        if (differs || !lists_alternatives(ours))
            return false;
        differs = true;
        list = &ours->values;
        additions = &theirs->values;
    }
    add_all(list, additions);
    return true;
}

void statements_add(struct statements *statements, struct statement *statement)
{
    CLEANUP(statement_done) struct statement taken = TAKE(*statement);
    VEC_EACH (earlier, statements)
        if (fold(earlier, &taken))
            return;
    *VEC_PUSH(statements) = TAKE(taken);
}

/* Whether a request that meets the conditions of `narrow` meets those of `wide`. */
static bool implies(const struct statement *narrow, const struct statement *wide)
{
    VEC_EACH (theirs, &wide->conditions) {
        const struct iam_condition *ours = find_condition(narrow, theirs->test, theirs->key);
        if (!ours || !(ours->test == IAM_NONE_LIKE ? includes(&ours->values, &theirs->values)
                                                   : includes(&theirs->values, &ours->values)))
            return false;
    }
    return narrow->denies == wide->denies;
}

static void drop_covered_resources(struct statement *statement, const struct statement *other)
{
    if (!includes(&other->actions, &statement->actions) || !implies(statement, other))
        return;
    for (size_t i = statement->resources.len; i-- > 0;) {
        if (strvec_contains(&other->resources, statement->resources.items[i])) {
            free(statement->resources.items[i]);
            VEC_REMOVE(&statement->resources, i);
        }
    }
}

static bool may_apply_to(const char *action, const char *resource)
{
    const char *partition = str_after(resource, "arn:");
    return !partition || strncmp(strchr(partition, ':') + 1, action, strcspn(action, ":") + 1) == 0;
}

/* Whether one's actions would reach anything new, given the other's resources. */
static bool would_spread(const struct statement *one, const struct statement *other)
{
    VEC_EACH (action, &one->actions)
        VEC_EACH (resource, &other->resources)
            if (may_apply_to(*action, *resource) && !strvec_contains(&other->actions, *action) &&
                !strvec_contains(&one->resources, *resource))
                return true;
    return false;
}

/* Statements for different services can share their conditions. */
static bool join(struct statement *into, const struct statement *from)
{
    if (!str_eq(into->purpose, from->purpose) || !implies(into, from) || !implies(from, into) ||
        would_spread(into, from) || would_spread(from, into))
        return false;
    add_all(&into->actions, &from->actions);
    add_all(&into->resources, &from->resources);
    return true;
}

static void merge(struct statements *statements, bool (*absorb)(struct statement *, const struct statement *))
{
    for (size_t i = 0; i < statements->len;) {
        struct statement *statement = &statements->items[i];
        bool is_spent = statement->resources.len == 0;
        for (size_t earlier = 0; !is_spent && earlier < i; earlier++)
            is_spent = absorb(&statements->items[earlier], statement);
        if (is_spent) {
            statement_done(statement);
            VEC_REMOVE(statements, i);
        } else {
            i++;
        }
    }
}

static bool is_long(const struct strvec *list)
{
    size_t length = 0;
    VEC_EACH (item, list)
        length += strlen(*item) + strlen("'',");
    return list->len > 1 && length > LIST_LIMIT;
}

static struct strvec *long_list_of(struct statement *statement)
{
    VEC_EACH (condition, &statement->conditions)
        if (lists_alternatives(condition) && is_long(&condition->values))
            return &condition->values;
    return is_long(&statement->resources) ? &statement->resources : NULL;
}

/* Gives a copy that has the second half of the long list, and leaves the first. */
static struct statement halve(struct statement *statement)
{
    struct statement copy = {.purpose = statement->purpose, .denies = statement->denies};
    add_all(&copy.actions, &statement->actions);
    add_all(&copy.resources, &statement->resources);
    VEC_EACH (condition, &statement->conditions)
        VEC_EACH (value, &condition->values)
            statement_require(&copy, condition->test, condition->key, *value);

    struct strvec *first = long_list_of(statement), *second = long_list_of(&copy);
    strvec_done(second);
    for (size_t half = first->len / 2; first->len > half;) {
        *VEC_PUSH(second) = first->items[half];
        VEC_REMOVE(first, half);
    }
    return copy;
}

void statements_condense(struct statements *statements)
{
    VEC_EACH (statement, statements)
        VEC_EACH (other, statements)
            if (other != statement)
                drop_covered_resources(statement, other);
    merge(statements, fold);
    merge(statements, join);
    merge(statements, fold);

    for (size_t i = 0; i < statements->len; i++) {
        while (long_list_of(&statements->items[i])) {
            struct statement rest = halve(&statements->items[i]);
            *VEC_INSERT(statements, i + 1) = rest;
        }
    }
}

void statements_done(struct statements *statements)
{
    VEC_EACH (statement, statements)
        statement_done(statement);
    VEC_FREE(statements);
}
