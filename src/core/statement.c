#include "ekstagd/core/statement.h"

#include "ekstagd/base/text.h"

#include <string.h>

const char *iam_operator_name(enum iam_operator test)
{
    static const char *const names[] = {"StringLike", "ForAllValues:StringLike", "ForAllValues:StringNotLike", "Null"};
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

static bool has_subject(const struct iam_condition *condition, enum iam_operator test, const char *key)
{
    return condition->test == test && str_eq(condition->key, key);
}

void statement_require(struct statement *statement, enum iam_operator test, const char *key, const char *value)
{
    size_t index = 0;
    while (index < statement->conditions.len && !has_subject(&statement->conditions.items[index], test, key))
        index++;
    if (index == statement->conditions.len)
        *VEC_PUSH(&statement->conditions) = (struct iam_condition){.test = test, .key = xstrdup(key)};
    iam_patterns_add(&statement->conditions.items[index].values, value);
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

/* Two statements are one if they differ in a single list of alternatives. */
static bool fold(struct statement *into, const struct statement *from)
{
    if (!same_set(&into->actions, &from->actions) || into->conditions.len != from->conditions.len)
        return false;

    struct strvec *list = &into->resources;
    const struct strvec *additions = &from->resources;
    bool differs = !same_set(list, additions);
    for (size_t i = 0; i < into->conditions.len; i++) {
        struct iam_condition *ours = &into->conditions.items[i];
        const struct iam_condition *theirs = &from->conditions.items[i];
        if (!has_subject(ours, theirs->test, theirs->key))
            return false;
        if (same_set(&ours->values, &theirs->values))
            continue;
        if (differs || ours->test != IAM_LIKE)
            return false;
        differs = true;
        list = &ours->values;
        additions = &theirs->values;
    }
    VEC_EACH (addition, additions)
        iam_patterns_add(list, *addition);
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

void statements_done(struct statements *statements)
{
    VEC_EACH (statement, statements)
        statement_done(statement);
    VEC_FREE(statements);
}
