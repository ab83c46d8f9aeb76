/* Runs the reconciler once, for a command. On a terminal, a long pass shows its progress. */
#pragma once

#include "ekstagd/cli/options.h"
#include "ekstagd/targets/reconciler.h"

struct single_pass {
    struct reconciler_mode mode;
    void *context;
    finding_fn *written;   /* may be NULL; it also gets what is unconfirmed */
    struct checks *checks; /* if not NULL, a checkup follows the pass and fills them */

    /* Looks at the reconciler when everything has been read and written, and gives the exit status. */
    enum exit_status (*conclude)(void *context, const struct reconciler *reconciler);
};

/* Applies --only. If the pass cannot start, or that selects nothing, it says why, and `conclude` is not called. */
enum exit_status single_pass_run(const struct single_pass *pass, const struct options *given,
                                 const struct config *config);
