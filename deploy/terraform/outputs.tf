output "role_arn" {
  description = "The role. With IRSA, it goes in the service account's annotation eks.amazonaws.com/role-arn."
  value       = aws_iam_role.this.arn
}

output "queue_url" {
  description = "For queue_url in ekstagd's configuration. It is null without `queue`."
  value       = one(aws_sqs_queue.this[*].url)
}
