variable "policy" {
  description = "What `ekstagd iam-policy` prints for the configuration. It may be of any length, and must be known at plan time."
  type        = string

  validation {
    condition     = can(jsondecode(var.policy).Statement) || can(one(jsondecode(var.policy).callers).policy.Statement)
    error_message = "The policy must be the output of `ekstagd iam-policy`, for a configuration with one caller."
  }
}

variable "cluster_name" {
  description = "For Pod Identity: the cluster that ekstagd runs in."
  type        = string
  default     = null
}

variable "oidc_provider_arn" {
  description = "For IRSA, in place of cluster_name: the IAM OIDC provider of that cluster."
  type        = string
  default     = null

  validation {
    condition     = var.oidc_provider_arn == null || can(regex("^arn:.+:oidc-provider/.+", var.oidc_provider_arn))
    error_message = "This must be the ARN of an IAM OIDC provider, and not the issuer's URL."
  }
}

variable "name" {
  description = "The name of the role."
  type        = string
  default     = "ekstagd-pod"
}

variable "namespace" {
  description = "The namespace of the service account."
  type        = string
  default     = "kube-system"
}

variable "service_account" {
  description = "The name of the service account."
  type        = string
  default     = "ekstagd"
}

variable "read_labels_in" {
  description = "The clusters of this account and region in which the role gets an access entry. Each also needs what `ekstagd iam-policy --output kubernetes` prints."
  type        = set(string)
  default     = []
}

variable "tags" {
  description = "Tags for what the module makes."
  type        = map(string)
  default     = {}
}

variable "queue" {
  description = "Whether to make a queue of events, and rules that fill it from this account and region."
  type        = bool
  default     = false
}

variable "queue_name" {
  description = "The name of that queue. The names of the rules begin with it."
  type        = string
  default     = "ekstagd"
}

variable "queue_rules" {
  description = "Which rules to make. `calls` needs a CloudTrail trail."
  type        = set(string)
  default     = ["calls", "instances", "storage", "tags"]

  validation {
    condition     = length(var.queue_rules) > 0 && length(setsubtract(var.queue_rules, ["calls", "instances", "storage", "tags"])) == 0
    error_message = "Name one or more of calls, instances, storage and tags."
  }
}
