/* The statements of an IAM policy. Zero-initialise each struct. It owns its strings, unless they are static. */
#pragma once

#include "ekstagd/core/tagset.h"

/* What precedes a tag's key in a condition on the resource. */
#define RESOURCE_TAG "aws:ResourceTag/"

enum iam_operator {
    IAM_LIKE,      /* the key's value matches one of the patterns */
    IAM_ALL_LIKE,  /* each of its values does */
    IAM_NONE_LIKE, /* none of its values does */
    IAM_ANY_LIKE,  /* one of its values does */
    IAM_NULL,      /* "true": it is absent; "false": it is present */
};

struct iam_condition {
    enum iam_operator test;
    char *key;
    struct strvec values;
};

struct statement {
    const char *purpose; /* static */
    bool denies;
    struct strvec actions, resources; /* an action is a whole name, never a pattern */
    VEC(struct iam_condition) conditions;
};

struct statements {
    VEC_FIELDS(struct statement);
};

const char *iam_operator_name(enum iam_operator test);

/* An IAM pattern for `literal` followed by what `glob` matches. The caller frees it. */
char *iam_pattern(const char *literal, const char *glob);

/* Adds a copy to a set of patterns, unless it is there. "*" takes the place of all others. */
void iam_patterns_add(struct strvec *patterns, const char *pattern);

/* False only if no text matches both. */
bool iam_patterns_may_overlap(const char *left, const char *right);

/* Adds the value to the statement's condition with this test and key, or to a new one. */
void statement_require(struct statement *statement, enum iam_operator test, const char *key, const char *value);

/* Whether a resource with these tags meets its conditions on a resource's tags. */
bool statement_admits_tags(const struct statement *statement, const struct tagset *tags);

/* Whether one of them allows the action, on anything. */
bool statements_grant(const struct statements *statements, const char *action);

/* Takes the statement. It is folded into an earlier one where that allows exactly what the two do. */
void statements_add(struct statements *statements, struct statement *statement);

/* Makes them fewer and shorter, and divides any that is long, so that they can be shared out among policies. Together
 * they allow what they did. */
void statements_condense(struct statements *statements);
void statements_done(struct statements *statements);
