/* What the unit tests of aws/ and io/ share. It includes cmocka. */
#pragma once

#include "ekstagd/base/error.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Published test vectors, which are not part of this repository. */
#define VECTORS "../shared/vectors"

static inline void skip_without_vectors(void)
{
    if (access(VECTORS, R_OK) != 0) {
        print_message("There is no folder " VECTORS ".\n");
        skip();
    }
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

/* `input` names the case, if it fails. */
static inline void assert_refused(const char *input, bool accepted, const struct error *error, const char *part)
{
    if (accepted)
        fail_msg("accepted: %.300s", input);
    else if (!strstr(error->message, part))
        fail_msg("%.300s\ngave: %s\nwanted: %s", input, error->message, part);
}

static inline void assert_accepted(const char *input, bool accepted, const struct error *error)
{
    if (!accepted)
        fail_msg("%.300s\ngave: %s", input, error->message);
}
