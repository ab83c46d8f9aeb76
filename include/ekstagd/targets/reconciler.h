/*
 * The reconciler, from above. Ownership is a tree, and freeing a parent cancels what its children have in flight:
 *
 *   reconciler > connection > target > inventory > clusters, templates, resources
 *                               > fleet > groups
 *                               > writer > write queues
 */
#pragma once

#include "ekstagd/config/config.h"
#include "ekstagd/io/loop.h"
#include "ekstagd/state/bill_entry.h"
#include "ekstagd/state/check.h"
#include "ekstagd/targets/status.h"

struct reconciler;
struct transport;

/* Starts work at once. Borrows `config` until it is replaced. NULL if the AWS settings are wrong. */
struct reconciler *reconciler_new(struct loop *loop, struct transport *transport, const struct config *config,
                                  const struct reconciler_options *options, struct error *error);

/* Takes effect before the next write, and keeps what is known. On failure the old configuration stays in force. */
MUST_USE bool reconciler_reconfigure(struct reconciler *reconciler, const struct config *config, struct error *error);

/* Takes NULL. */
void reconciler_free(struct reconciler *reconciler);

/* In a single pass: nothing is left to do. If that is so from the start, `finished` does not fire. */
bool reconciler_is_idle(const struct reconciler *reconciler);

/* Whether some write has been sent, and has not ended. */
bool reconciler_is_writing(const struct reconciler *reconciler);

/* Whether every group has been compared under the configuration in force, or has failed. */
bool reconciler_has_compared_all(const struct reconciler *reconciler);

/* From then on: logs the globs that match no cluster and the rules that match no group, and gives their number. */
size_t reconciler_warn_of_unmatched(const struct reconciler *reconciler);

/* Overwrites *status, which needs status_done. */
void reconciler_status(const struct reconciler *reconciler, struct status *status);

/* In the order of the targets, and then by cluster, kind and name. Each resource is planned for it. */
void reconciler_each_group(const struct reconciler *reconciler, group_view_fn *visit, void *context);

/* Everything that is pending, skipped or failing now, by what is cached. */
void reconciler_each_finding(const struct reconciler *reconciler, finding_fn *visit, void *context);

void reconciler_take_bill(const struct reconciler *reconciler, const struct bill_sink *sink);

/* After an undo: the resources of its history that are in no group, and still have tags to undo. */
typedef void leftover_fn(void *context, const struct past_resource *resource);
void reconciler_each_leftover(const struct reconciler *reconciler, leftover_fn *visit, void *context);

/* Says whose the resource with this id is, for each target that has seen one. */
void reconciler_explain(const struct reconciler *reconciler, const char *id, whose_fn *visit, void *context);

/* In a single pass that has ended: the failure, if the scope matches no cluster anywhere. */
void reconciler_check_scope(const struct reconciler *reconciler, finding_fn *visit, void *context);

/* After a dry single pass, once: fills the checks, which it borrows, and then fires `finished` again. */
void reconciler_start_checkup(struct reconciler *reconciler, struct checks *checks);
