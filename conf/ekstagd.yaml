# ekstagd's configuration. As it stands, everything is off and no tag is added.
# Check it with "ekstagd check-config -c FILE", and preview it with "ekstagd plan -c FILE".
# The values that are not commented out are the defaults, except for "clusters".

# When a change would remove or overwrite more tags than this, it is held: auto, a share such as 20%, a count, or none.
# "auto" is 20%, but lets through what this file asks for in so many words, such as "labels: false".
max_removals: auto

# The tokens of holds that are meant.
approve: []

# true, or a list of cluster globs, stops every write there.
paused: false

# Cluster names or globs; "*" is every cluster.
clusters: [my-cluster]

# Without this: the AWS variables, the profile, and then instance metadata.
#region: eu-west-1

# For several accounts or regions, use this in place of "clusters" and "region".
#targets:
#  - regions: [eu-west-1, us-east-1]
#    clusters: ["prod-*"]
#  - regions: [eu-west-1]
#    clusters: ["*"]
#    role_arn: arn:aws:iam::111122223333:role/ekstagd
#  - organization: {role_name: ekstagd, units: [ou-ab12-prod1234]}
#    regions: [eu-west-1]
#    clusters: ["*"]
#    exclude_clusters: ["sandbox-*"]

# The name in the ownership marker. Installations with different files need different owners.
owner: default

interval: 15s   # how often Auto Scaling groups and their tags are read
refresh: 60s    # how often everything else is read: node groups, instances, volumes and so on

# Requests a second, for each account and region.
rate_limit: {eks: 10, autoscaling: 5, ec2: 5, elb: 1.5, logs: 2}

# Globs of keys that are never written or removed, such as tags that grant access.
protected_keys: []

# HOST:PORT for /metrics, /status and /healthz; empty is off.
listen: ""

# The URL of an SQS queue of EventBridge events, which tell "run" of a change at once; empty is off.
queue_url: ""

# Write nothing that breaks the account's tag policy in AWS Organizations.
tag_policy: false

# The policy of every managed node group.
defaults:
  # A source is off until it is named here. "false" also asks for its tags to be removed, however many they are.
  # Each of the first four can be a map of "enabled", "prefix", "include", "exclude" and "propagate_at_launch".
  #labels: true       # as k8s.io/cluster-autoscaler/node-template/label/KEY
  #taints: true       # as k8s.io/cluster-autoscaler/node-template/taint/KEY
  #tags: true         # the node group's own tags
  #cluster_tags: true # the cluster's tags
  #hints: true        # node-template tags that cluster-autoscaler cannot learn from EKS

  extra_tags: {}      # fixed tags; a value may use ${cluster}, ${group}, ${region} and ${account}
  mapped_tags: {}     # as in Team: {from: ["tag:team", namespace], values: {"ml-*": ml}, default: unallocated}
  startup_taints: []  # globs of taints that go once a node is ready, besides the well-known ones; never tagged
  running: []         # also tag these: instances, volumes, interfaces, launch_templates; and for kind cluster,
                      # persistent_volumes, snapshots, load_balancers, auto_mode_load_balancers, log_groups
  on_conflict: keep   # when someone else's tag has the key: keep, adopt or overwrite
  policy: sync        # sync, or upsert-only, which never removes a tag

# Every rule that matches applies, in order, on top of the defaults.
#groups:
#  - match: {name: "gpu-*"}
#    labels: true
#    taints: true
#    tags: {enabled: true, include: ["cost-*", team], propagate_at_launch: true}
#    extra_tags:
#      Name: {value: "${cluster}-${group}", propagate_at_launch: true}
#
#  - match: {kind: self-managed, name: "workers-*"}
#    extra_tags: {team: data}
#
#  - match: {kind: auto-mode}
#    cluster_tags: true
#    running: [instances, volumes, interfaces]
