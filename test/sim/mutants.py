"""Breaks the product on purpose, one way at a time, and shows that the simulation catches each: `make mutants`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[2]
SEEDS = 400
BAD_CONFIG = "bad-configurations"


class Mutant(NamedTuple):
    name: str
    file: str
    sound: str
    broken: str
    scenario: str = None  # that catches it, or BAD_CONFIG; otherwise the seeds must


MUTANTS = [
    Mutant("removes tags after a failed read of the node group", "src/inventory/nodegroups.c",
           "    poll_finish(&description->poll, error, changed);",
           "    if (error && error->kind != ERROR_NOT_FOUND) {\n        tagset_done(&description->nodegroup.labels);\n"
           "        error = NULL;\n        changed = true;\n    }\n"
           "    poll_finish(&description->poll, error, changed);"),
    Mutant("writes tags before the marker", "src/core/step.c",
           "    if (plan->marker_differs || limits.marker_alone)\n",
           "    if (!step->deletes && (add_tags(plan, 0, step), step->tag_count > 0))\n        return true;\n"
           "    if (plan->marker_differs || limits.marker_alone)\n"),
    Mutant("forgets a key before removing it", "src/core/step.c",
           "    if (step->tag_count > 0)\n        return true;",
           "    if (step->tag_count > 0 && !plan->marker_differs)\n        return true;\n"
           "    *step = (struct step){0};"),
    Mutant("writes from cached sources", "src/reconcile/progress.c",
           ".since = progress->confirming_since", ".since = 0"),
    Mutant("writes against old tags", "src/reconcile/write/write_queue.c",
           "#define TAG_SHELF_LIFE 5.0", "#define TAG_SHELF_LIFE 5e9"),
    Mutant("overwrites someone else's tag", "src/core/plan.c",
           "choice == CONFLICT_OVERWRITE", "choice != CONFLICT_ADOPT"),
    Mutant("ignores a pause", "src/reconcile/group.c", "if (tags_ask_for_pause(&(*asg)->tags))", "if (false)"),
    Mutant("believes a read that lags its own write", "src/state/recent_writes.c",
           "fmin(timing->interval, LONGEST_READ_LAG)", "0"),
    Mutant("forgets a write whose outcome is unknown", "src/state/recent_writes.c",
           "#define DOUBT_SPAN 60.0", "#define DOUBT_SPAN 0.0", "writes-go-through-in-part"),
    Mutant("sends more tags than a call takes", "include/ekstagd/core/step.h",
           "#define TAGS_PER_CALL 25", "#define TAGS_PER_CALL 26"),
    Mutant("never repairs a launch flag", "include/ekstagd/core/plan_entry.h",
           "entry->old->launch != entry->new->launch", "false"),
    Mutant("never corrects its clock", "src/aws/call.c", "#define NEGLIGIBLE_SKEW 30.0", "#define NEGLIGIBLE_SKEW 1e9"),
    Mutant("passes the limit of 50 tags", "src/core/room.c",
           "size_t needed = room_slots_needed(planner);", "size_t needed = room_slots_needed(planner) / 2;"),
    Mutant("keeps the old clocks after a reload", "src/inventory/poll.c",
           "poll->seconds != period_seconds(poll)", "false"),
    Mutant("claims an instance's tag by its equal value", "src/core/plan.c",
           "(claim == CLAIM_OURS || entry->old->remembered)",
           "(claim == CLAIM_OURS || entry->old->remembered ||"
           " (!planner->input->origin.is_asg && entry->new && str_eq(entry->old->value, entry->new->value)))"),
    Mutant("trusts a copied marker whatever the values", "src/core/ownership.c",
           "return !reading->is_copy ||", "return true ||"),
    Mutant("removes a tag that hides a launch template's", "src/core/plan_entry.c",
           "if (!entry->owned || entry->list != LIST_COVERING", "if (true || entry->list != LIST_COVERING"),
    Mutant("gives the marker no launch flag", "src/core/plan.c",
           "may_launch = input->origin.is_asg &&", "may_launch = false &&"),
    Mutant("goes by an old read of a node group's pause", "src/reconcile/write/write_queue.c",
           "#define PAUSE_SHELF_LIFE 3.0", "#define PAUSE_SHELF_LIFE 3e9", "pause-on-the-node-groups"),
    Mutant("waits for two slow pauses to be fresh together", "src/reconcile/write/pause_reads.c",
           "(took_over(other, age / 2) &&", "(false &&", "slow-eks-beside-nodes"),
    Mutant("has every key wait for a source that hangs", "include/ekstagd/reconcile/sources.h",
           "#define PATIENCE 10.0", "#define PATIENCE 1e9", "templates-hang"),
    Mutant("throws a slow read away", "src/reconcile/write/write_queue.c",
           "#define SHORTEST_WRITING_TIME 2.5", "#define SHORTEST_WRITING_TIME -1", "slow-ec2"),
    Mutant("queues a repair behind bulk work", "src/reconcile/write/writer.c",
           "part->pressing ? AWS_URGENT : AWS_BULK", "AWS_BULK", "repair-at-a-low-rate"),
    Mutant("gives bulk work every turn", "src/aws/limiter.c",
           "lane->served < limiter->lanes[next->priority].served", "true", "repair-among-1000-groups"),
    Mutant("lets a listing that hangs take every slot", "src/inventory/listing.c",
           "#define MOST_IN_FLIGHT 3", "#define MOST_IN_FLIGHT 300", "long-volumes-hang"),
    Mutant("lets one denied instance cost the others", "src/state/write_errors.c",
           "count > 1 ? RETRY_FEWER_RESOURCES : RETRY_LATER", "RETRY_LATER", "first-instances-are-denied"),
    Mutant("serves new nodes before the parts of a split call", "src/reconcile/write/write_queue.c",
           "(chosen && member->retry.batch_id == 0)", "false", "split-beside-new-nodes"),
    Mutant("keeps the turn to write while it reads", "src/reconcile/write/write_queue.c",
           "if (!queue->was_kept_waiting)", "if (false)", "long-churn-with-reads-of-2-s"),
    Mutant("throws work away at a reload", "src/reconcile/compare.c",
           "round->group->reconfigured) && digest != work->digest",
           "false) ? digest != work->digest : round->group->reconfigured", "reloads-among-1000-groups"),
    Mutant("never lists a group's instances again", "src/inventory/listing.c",
           "listing->poll.timer ? INFINITY : poll_due_at(&listing->poll)", "INFINITY"),
    Mutant("does not list the disks of a node that it knows", "src/inventory/store.c",
           "resource->seen.relisted = true;", ""),
    Mutant("takes a resource that has not changed for gone", "src/inventory/store.c",
           "known->read_at = fmax(known->read_at, began);", ";"),
    Mutant("stops reading for a message at the first change", "src/inventory/spot_checks.c",
           "!resource || resource->recent_writes.len == 0", "true", "event-just-after-a-write"),
    Mutant("goes by a volume's tags and not by its node", "src/core/membership.c",
           "!joined && evidence->node &&", "!joined && !first && evidence->node &&"),
    Mutant("takes a shared resource", "src/core/membership.c", "is_shared |= says_shared(tag);", ""),
    Mutant("takes a resource that two clusters contest", "src/core/membership.c",
           "membership->left_alone = SKIP_TWO_CLUSTERS;", "membership->cluster = name;"),
    Mutant("lets a name that is no cluster contest", "src/core/membership.c",
           "return !clusters || strvec_has_sorted(clusters, name);", "return true;"),
    Mutant("leaves a snapshot without cluster tags out", "src/core/membership.c",
           "if (found.cluster || !original)", "if (true)"),
    Mutant("takes a failed Kubernetes list for an empty one", "src/inventory/object_lists.c",
           "error && error->kind == ERROR_NOT_FOUND && object_kind_row(list->query.kind)->may_be_missing", "error"),
    Mutant("takes a Kubernetes object that is newer than the list for gone", "src/reconcile/objects.c",
           "fmax(resource->seen.found_at, resource->work.doubted_at)", "resource->work.doubted_at"),
    Mutant("takes a Kubernetes object that is gone for unlabelled", "src/reconcile/objects.c",
           "input->gone |= both;", ";"),
    Mutant("keeps a Kubernetes list after a reload that names other keys", "src/inventory/object_lists.c",
           "if (object_query_equal(&query, &list->query))", "if (list->poll.read_at > 0)"),
    Mutant("marks no resource when its Kubernetes object changes", "src/reconcile/objects.c",
           "return has_changed || needed_since", "return needed_since"),
    Mutant("the loss limit counts before every group is compared", "src/reconcile/losses/completeness.c",
           "poll->failures >= LASTING_FAILURES ||", "true ||", BAD_CONFIG),
    Mutant("the loss limit counts from stale sources", "src/reconcile/losses/losses.c",
           "losses->since = learnt_at;", ";", BAD_CONFIG),
    Mutant("the loss limit takes an edited value for no loss", "src/core/plan.c",
           "if (wanted->source > SOURCE_MAPPED_TAGS)", "if (true)", BAD_CONFIG),
    Mutant("the loss limit takes an edited mapping for a changed source", "src/reconcile/losses/losses.c",
           "return !resource->losses.is_in_step;", "return false;", BAD_CONFIG),
    Mutant("the loss limit holds a mapped value that follows its source", "src/reconcile/losses/losses.c",
           "own->is_in_step |= is_in_step;", "", BAD_CONFIG),
    Mutant("the loss limit counts each new node", "src/reconcile/losses/losses.c",
           "own->generation == 0 && loss_state->has_baseline", "false", BAD_CONFIG),
    Mutant("the loss limit lets a new node lose what is held", "src/reconcile/losses/losses.c",
           "           is_held(group, change->key);", "           false;", BAD_CONFIG),
    Mutant("the loss limit takes a source that is left out for one that is false", "src/core/removal_cause.c",
           "policy->sources[copied[i]].said_off &&", "!policy->sources[copied[i]].enabled &&", BAD_CONFIG),
    Mutant("the loss limit takes what it cannot read for safe", "src/reconcile/losses/loss_limit.c",
           "tally_make(loss_limit->fleet, completeness, &tally);",
           "tally_make(loss_limit->fleet, READS_COMPLETE, &tally);", BAD_CONFIG),
    Mutant("the loss limit takes an old token for a new slip", "src/reconcile/losses/token.c",
           "config_rules_digest(env->config).text, cause", '"", cause', BAD_CONFIG),
]


def copy_tree(directory):
    shutil.rmtree(directory, ignore_errors=True)
    for name in ("src", "include", "mk", "test/sim"):
        shutil.copytree(CHECKOUT / name, directory / name)
    shutil.copy(CHECKOUT / "Makefile", directory)


def verdict(directory, mutant):
    """The simulation's complaint, or None if the mutant survives."""
    path = directory / mutant.file
    source = path.read_text()
    path.write_text(source.replace(mutant.sound, mutant.broken))
    try:
        subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "BUILD=build", "CFLAGS=-O1 -w", "build/test/simulator"],
                       cwd=directory, env={"PATH": os.environ["PATH"]}, check=True)
        trial = {None: ["--seeds", str(SEEDS)], BAD_CONFIG: ["--bad-configurations", "--seeds", str(SEEDS)]}.get(
            mutant.scenario, ["--scenario", mutant.scenario])
        done = subprocess.run([directory / "build/test/simulator", *trial], env={}, capture_output=True, text=True)
    finally:
        path.write_text(source)
    found = re.search(r"^ *[\d.]*  (.*)\n((?:Seed|Scenario) \S+) failed", done.stdout, re.MULTILINE)
    return found and f"{found[2]}: {found[1]}"


def main():
    directory = Path(sys.argv[1]).resolve()
    copy_tree(directory)
    survivors = 0
    chosen = [mutant for mutant in MUTANTS if not sys.argv[2:] or any(word in mutant.name for word in sys.argv[2:])]
    for mutant in chosen:
        complaint = verdict(directory, mutant)
        survivors += not complaint
        print(f"{'caught' if complaint else 'MISSED'}: {mutant.name}\n    {complaint or 'no promise was broken'}",
              flush=True)
    print(f"{len(chosen) - survivors} of {len(chosen)} faults were caught.")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
