/* What the operator does, at random. */
#pragma once

/* Before the first copy starts. */
void operator_choose_settings(void);

/* Changes one setting; or brings the cluster back into scope. */
void operator_reload(void);
void operator_start_or_kill(void);
