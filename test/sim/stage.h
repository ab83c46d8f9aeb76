/* Sets up the world of one scenario, moves its time on, and waits for what it expects. */
#pragma once

#include "sim/cloud.h"
#include "sim/outages.h"

#define STEP 0.25
#define EVERYTHING (BIT(SIM_ASG) | NODE_PARTS)

struct scenario {
    const char *name;
    void (*play)(void);
    unsigned groups, nodes; /* the nodes are spread evenly over the groups */
    enum sim_kind kind;     /* of those groups. One more is managed, and has no nodes */
    double replaced;        /* nodes a second */
    double time;            /* for the first sync */
    bool grows;             /* by a node at each step */
    unsigned ec2_calls;     /* and its most calls, if not 0 */

    enum dialect dialect; /* that is in trouble */
    double rate, read_time;
    enum fault fault;
    const char *action;
    unsigned types;            /* that are tagged all the same; or that are denied */
    unsigned denied, of_every; /* this many nodes, one of every so many from the first */
};

extern const struct scenario *scenario; /* the one being played */
extern struct sim_group *nodeless;
extern unsigned replacements;

void stage_play(const struct scenario *chosen);

/* Labels, taints and one extra tag stay on the Auto Scaling group. The other tags go to every part of a node. */
void stage_begin(void);
void stage_begin_outage(void);
struct sim_group *stage_add_group(enum sim_kind kind, unsigned nodes);
void stage_replace_node(void);

/* Nodes come and go meanwhile, as the scenario says. */
void stage_step(void);
void stage_pass_time(double seconds);

/* Each resource of these types that exists now gets that key right, or all with KEY_COUNT. `only` may be NULL. */
void stage_expect(const char *what, double seconds, const struct sim_group *only, unsigned types, enum key key);
void stage_expect_sync(const char *what, double seconds);
