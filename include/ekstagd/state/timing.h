/* All that state/ knows of time. Its callers take it from the loop and the configuration. */
#pragma once

#include <stdbool.h>

struct timing {
    double now;
    double interval, refresh;
    bool once; /* a single pass, which does not wait for a lasting failure to end */
};
