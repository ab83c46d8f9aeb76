output "role_arn" {
  description = "The role. With IRSA, it goes in the service account's annotation eks.amazonaws.com/role-arn."
  value       = aws_iam_role.this.arn
}
