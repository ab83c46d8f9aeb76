/* Splits a POSIX or bash script into simple commands. Nothing is run. */
#pragma once

#include "ekstagd/core/userdata/variables.h"

/*
 * `words` is for WORDS_EACH: it has no quotes and no redirections, the values of the variables that are
 * known, and EXPANSION for any other expansion. A dependent command is in a pipeline, a subshell or the background, or
 * follows && or ||.
 */
typedef void shell_command_fn(void *context, const struct buf *words, bool dependent);

bool shell_is_assignment(const char *word);

/* Appends here-documents, substitutions and redirections to `aside`. False if something is unclosed or too deep. */
MUST_USE bool shell_split(const char *script, struct variables *variables, struct buf *aside, shell_command_fn *visit,
                          void *context);
