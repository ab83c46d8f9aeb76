/* What `doctor` has found out about each thing that a configuration needs. */
#pragma once

#include "ekstagd/state/finding.h"

/* In the order of the output, so that what failed is nearest the prompt. */
enum check_status {
    CHECK_OK,
    CHECK_UNPROVEN,
    CHECK_FAILED,
    CHECK_STATUS_COUNT,
};

const char *check_status_name(enum check_status status);

/* Owns its strings, unless they are static. The message and the remedy are whole sentences, unescaped. */
struct check {
    enum check_status status;
    char *action;          /* an IAM action, or a word such as "credentials" */
    struct finding *place; /* only its fields are filled in */
    const char *type;      /* static; of the resources that it is about, or NULL */
    char *message;
    const char *remedy; /* static; empty if there is nothing to do */
    unsigned serial;
};

/* Zero-initialise it. */
struct checks {
    VEC_FIELDS(struct check);
};

/* The result is valid until the list next changes. */
struct check *checks_add(struct checks *checks, const struct finding *place, const char *action,
                         enum check_status status, const char *remedy, const char *format, ...) PRINTF_LIKE(6, 7);

/* Whether a check from that index on has the action. */
bool checks_have(const struct checks *checks, size_t from, const char *action);

size_t checks_count(const struct checks *checks, enum check_status status);

/* 0 if two differ only in their place and their message. */
int check_order(const struct check *left, const struct check *right);
void checks_sort(struct checks *checks);
void checks_done(struct checks *checks);
