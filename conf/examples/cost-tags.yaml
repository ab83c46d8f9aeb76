# Cost tags that reach what is billed, and follow when they change.
# A node group's own tag wins over the cluster's tag of the same key.
clusters: [prod]

defaults:
  tags:         {enabled: true, include: ["cost-*", team], propagate_at_launch: true}
  cluster_tags: {enabled: true, include: ["cost-*", team], propagate_at_launch: true}

  # The tags that have propagate_at_launch also go on what is already running.
  running: [instances, volumes, interfaces]

  # If a launch template gives instances one of these keys too, uncomment this to take that key over.
  # on_conflict: overwrite
