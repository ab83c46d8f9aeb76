/*
 * The variables of one script that are set once and for certain. The script is read twice: first to count whatever may
 * set each name, and then, after variables_seal, to follow the values.
 */
#pragma once

#include "ekstagd/core/userdata/reader.h"

/* Borrowed from the script. */
struct name {
    const char *text;
    size_t len;
};

/* The letters, digits and underscores that `text` begins with; empty if a digit comes first. */
struct name name_at(const char *text);

struct variable {
    const char *name; /* in `counted` */
    struct buf value;
    unsigned epoch; /* in which it was set */
    bool repeated, is_set, used;
};

/* Set `reader`, and zero the rest. */
struct variables {
    struct reader *reader;
    bool any_case; /* of names */
    bool sealed;
    bool untraceable; /* something may set any of them at any time */
    unsigned epoch;
    struct buf counted;         /* for WORDS_EACH: a name for each time that it may be set */
    VEC(struct variable) table; /* sorted by name */
};

/* Once they are sealed, it catches a name that only an expansion has shown. */
void variables_count(struct variables *variables, struct name name);
void variables_seal(struct variables *variables);

/* Whether the first reading found anything that may set it. */
bool variables_have(const struct variables *variables, struct name name);

/* For an assignment that is certain to run. False if the variable is not followed, as something else may set it. */
bool variables_set(struct variables *variables, struct name name, const char *value);

/* NULL if it is not known. Valid until the variable is set again. */
const char *variables_use(struct variables *variables, struct name name);
bool variables_were_used(const struct variables *variables, struct name name);

/* Code that is out of sight has run, and may have set any of them. */
void variables_forget(struct variables *variables);

/* Shows the reader each assignment that was not used, or all of them if the script does not start the kubelet. */
void variables_notice(const struct variables *variables, bool starts_kubelet);

void variables_done(struct variables *variables);
