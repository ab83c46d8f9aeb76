# The queue of events, and the rules that fill it from this account and region. See docs/queue.md.

locals {
  queues   = var.queue ? 1 : 0
  patterns = jsondecode(file("${path.module}/event-patterns.json"))
}

resource "aws_sqs_queue" "this" {
  count = local.queues

  name                      = var.queue_name
  message_retention_seconds = 900 # polling has long since covered an older event
  max_message_size          = 262144
  sqs_managed_sse_enabled   = true
  tags                      = var.tags
}

resource "aws_cloudwatch_event_rule" "this" {
  for_each = var.queue ? var.queue_rules : []

  name          = "${var.queue_name}-${each.key}"
  event_pattern = jsonencode(local.patterns[each.key])
  tags          = var.tags
}

resource "aws_cloudwatch_event_target" "this" {
  for_each = aws_cloudwatch_event_rule.this

  rule = each.value.name
  arn  = aws_sqs_queue.this[0].arn
}

resource "aws_sqs_queue_policy" "this" {
  count = local.queues

  queue_url = aws_sqs_queue.this[0].url
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.this[0].arn
      Condition = { ArnEquals = { "aws:SourceArn" = [for rule in aws_cloudwatch_event_rule.this : rule.arn] } }
    }]
  })
}

# So that `policy` can be printed before the queue's URL is known.
resource "aws_iam_role_policy" "queue" {
  count = local.queues

  name = "queue"
  role = aws_iam_role.this.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["sqs:DeleteMessage", "sqs:ReceiveMessage"]
      Resource = aws_sqs_queue.this[0].arn
    }]
  })
}
