# The role that ekstagd's pod runs as. See docs/kubernetes.md.

locals {
  printed    = jsondecode(var.policy)
  statements = try(local.printed.callers[0].policy.Statement, local.printed.Statement)

  # A managed policy holds 6,144 characters. Terraform has no loop that could fill one after another, so a regular
  # expression does: each statement is drawn as its index, padded to an eighth of its size, and the line is cut into
  # runs of at most 762, which leaves room for the rest of the document.
  drawn = join("", [
    for index, statement in local.statements : format("%0${floor(length(jsonencode(statement)) / 8)}d;", index)
  ])
  policies = [for run in regexall(".{1,761};", local.drawn) : jsonencode({
    Version   = "2012-10-17"
    Statement = [for index in regexall("[0-9]+", run) : local.statements[tonumber(index)]]
  })]

  # The provider's ARN is often unknown until it is applied, and a count cannot wait for that.
  uses_pod_identity = var.cluster_name != null
  issuer            = try(regex("oidc-provider/(.+)", var.oidc_provider_arn)[0], "")

  pod_identity_trust = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Condition = {
        StringEquals = {
          "aws:RequestTag/kubernetes-namespace"       = var.namespace
          "aws:RequestTag/kubernetes-service-account" = var.service_account
        }
      }
    }]
  })

  irsa_trust = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Federated = var.oidc_provider_arn }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = {
        StringEquals = {
          "${local.issuer}:aud" = "sts.amazonaws.com"
          "${local.issuer}:sub" = "system:serviceaccount:${var.namespace}:${var.service_account}"
        }
      }
    }]
  })
}

resource "aws_iam_role" "this" {
  name               = var.name
  assume_role_policy = local.uses_pod_identity ? local.pod_identity_trust : local.irsa_trust
  tags               = var.tags

  lifecycle {
    precondition {
      condition     = local.uses_pod_identity == (var.oidc_provider_arn == null)
      error_message = "Set exactly one of cluster_name, for Pod Identity, and oidc_provider_arn, for IRSA."
    }
  }
}

# The first part has the denials, so it comes before the others and cannot be detached.
resource "aws_iam_role_policy" "this" {
  name   = "ekstagd"
  role   = aws_iam_role.this.id
  policy = local.policies[0]
}

resource "aws_iam_policy" "more" {
  count = length(local.policies) - 1

  name   = "${var.name}-${count.index + 2}"
  policy = local.policies[count.index + 1]
  tags   = var.tags
}

resource "aws_iam_role_policy_attachment" "more" {
  count = length(aws_iam_policy.more)

  role       = aws_iam_role_policy.this.role
  policy_arn = aws_iam_policy.more[count.index].arn
}

resource "aws_eks_pod_identity_association" "this" {
  count = local.uses_pod_identity ? 1 : 0

  cluster_name    = var.cluster_name
  namespace       = var.namespace
  service_account = var.service_account
  role_arn        = aws_iam_role.this.arn
  tags            = var.tags
}

resource "aws_eks_access_entry" "this" {
  for_each = var.read_labels_in

  cluster_name      = each.value
  principal_arn     = aws_iam_role.this.arn
  kubernetes_groups = ["ekstagd"]
  tags              = var.tags
}
