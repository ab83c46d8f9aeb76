/* Splits a POSIX or bash script into simple commands. Nothing is evaluated. */
#pragma once

#include "ekstagd/base/buf.h"

#include <stdbool.h>

/*
 * `words` is for WORDS_EACH: it has no quotes and no redirections, and EXPANSION where there would be one. A dependent
 * command is in a pipeline, a subshell or the background, or follows && or ||.
 */
typedef void shell_command_fn(void *context, const struct buf *words, bool dependent);

/* Appends here-documents, substitutions and redirections to `aside`. False if something is unclosed or too deep. */
MUST_USE bool shell_split(const char *script, struct buf *aside, shell_command_fn *visit, void *context);
