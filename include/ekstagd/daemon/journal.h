/* Events as entries of the systemd journal. */
#pragma once

#include "ekstagd/base/log.h"

/* Whether systemd has connected standard error to the journal. */
bool journal_has_stderr(void);

/* Whether there is a journal to send to. */
bool journal_is_available(void);

extern const struct log_output journal_output;
