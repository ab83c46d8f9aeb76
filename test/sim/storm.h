/*
 * One seeded run: a storm of changes and faults, then calm, in which the tags must converge and the writes cease. A
 * failure prints the arguments with which build/test/simulator replays it.
 *
 * It has one account and region, one cluster in scope, and only `run`. It leaves these to the other tests:
 *  - rival owners, keys that share a hash or are invalid, and two sources that give one key
 *  - mappings from a node group or a resource's own tag, `allowed`, `key:` sources and tag policies
 *  - every hint but one self-managed group's disk
 *  - a Kubernetes kind that is not installed, a late `karpenter.sh/nodeclaim`, Gateways and IngressGroups
 *  - `max_removals` holding Karpenter's nodes or a cluster's own resources
 *  - deleted versions of a template, and markers of format 1
 *  - `targets`, roles, and all credentials but a container's; organization/ simulates discovery and SSO
 *  - nodes that move between groups, and resources or attachments that a listing does not show at once
 *  - HTTP and TLS, signals, watching the file, and `listen`
 */
#pragma once

/* Returns only if every promise was kept. */
void storm_run(unsigned long seed, double hours);
