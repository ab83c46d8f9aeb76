# Label a namespace once, and its volumes, snapshots and load balancers follow:
#
#     kubectl label namespace payments team=fintech
#
# Nodes get the label of their node group, or of their NodePool's template. See docs/cost.md for the access that this
# needs in each cluster.

clusters: [prod]

defaults:
  running: [instances, volumes]
  mapped_tags:
    Team:
      # The namespace comes first, so that a tenant cannot bill another team by labelling a claim.
      from: ["namespace_label:team", "object_label:team", "label:team", parent, "cluster_tag:team"]
      allowed: [fintech, ml, platform]  # tenants write labels, so name the values that you accept
      propagate_at_launch: true

groups:
  - match: {kind: karpenter}
  - match: {kind: auto-mode}
  - match: {kind: cluster}
    running: [persistent_volumes, snapshots, load_balancers]
