/* What others do to the simulated account. */
#pragma once

/* Fills the account at random; and empties it. */
void people_build_account(void);
void people_close_account(void);

/* One change each, at random. */
void people_change_source(void);
void people_change_groups(void);
void people_change_nodes(void);
void people_set_own_tag(void);
void people_tamper(void);
void people_toggle_pause(void);

/* Ends each pause, creation and deletion. */
void people_finish(void);
