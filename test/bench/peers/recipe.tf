# The job as Terraform does it: read every node group, and declare a resource for each tag of its Auto Scaling group.

variable "clusters" {
  type = set(string)
}

variable "endpoint" {
  type = string
}

provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {
    autoscaling = var.endpoint
    eks         = var.endpoint
  }
}

data "aws_eks_node_groups" "of_cluster" {
  for_each     = var.clusters
  cluster_name = each.value
}

# Terraform evaluates for_each again for every instance, so the work is done in locals.
locals {
  groups = toset(flatten([
    for cluster, found in data.aws_eks_node_groups.of_cluster : formatlist("${cluster}/%s", found.names)
  ]))
}

data "aws_eks_node_group" "group" {
  for_each        = local.groups
  cluster_name    = dirname(each.value)
  node_group_name = basename(each.value)
}

locals {
  template = "k8s.io/cluster-autoscaler/node-template"
  effects = {
    NO_EXECUTE         = "NoExecute"
    NO_SCHEDULE        = "NoSchedule"
    PREFER_NO_SCHEDULE = "PreferNoSchedule"
  }

  tags_by_asg = {
    for group in data.aws_eks_node_group.group : group.resources[0].autoscaling_groups[0].name => merge(
      group.tags,
      { for key, value in group.labels : "${local.template}/label/${key}" => value },
      { for t in group.taints : "${local.template}/taint/${t.key}" => "${t.value}:${local.effects[t.effect]}" },
    )
  }
  tags = merge([
    for asg, tags in local.tags_by_asg : { for k, v in tags : "${asg},${k}" => { asg = asg, key = k, value = v } }
  ]...)
}

resource "aws_autoscaling_group_tag" "tag" {
  for_each               = local.tags
  autoscaling_group_name = each.value.asg

  tag {
    key                 = each.value.key
    value               = each.value.value
    propagate_at_launch = false
  }
}
