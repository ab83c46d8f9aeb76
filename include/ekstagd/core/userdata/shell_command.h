/* What the words of one simple command mean to a shell. */
#pragma once

#include "ekstagd/core/userdata/variables.h"

#define FLAGS_VARIABLE "KUBELET_EXTRA_ARGS" /* what bootstrap.sh takes when it is not given its option */

/* Borrows from the words. */
struct command {
    const char *name;     /* past keywords, assignments and wrappers such as sudo; NULL if nothing follows those */
    struct buf arguments; /* a view, for WORDS_EACH */
    const char *assigned; /* to FLAGS_VARIABLE, ahead of the name */
    bool has_own_environment;
    bool in_new_shell;   /* bash or sh comes before the name */
    bool name_is_script; /* and then -c */
    bool sources;        /* it runs more code in this shell, as "source" and "eval" do */
};

struct command command_find(const struct buf *words);

/* The compound commands that are open. Zero-initialise it. */
struct blocks {
    size_t all, braces;
};

void blocks_count(struct blocks *blocks, const struct buf *words);

/* Whether its NAME=VALUE words set variables of this shell, to just those values. */
bool command_assigns(const struct command *command, const struct buf *words);

/* Whether it may set variables that its words do not name. */
bool command_sets_unnamed(const struct command *command);

/* Counts each name that it may set. */
void command_count_names(const struct command *command, const struct buf *words, struct variables *variables);

/* It only prints its arguments. */
bool command_prints(const struct command *command);
