# One stack, in the account and region where ekstagd runs. See docs/queue.md.
AWSTemplateFormatVersion: "2010-09-09"
Description: The queue that ekstagd reads, and the bus through which an organization's accounts fill it.

Parameters:
  OrganizationId:
    Type: String
    Description: The organization whose accounts may send events.
    AllowedPattern: o-[a-z0-9]{10,32}
  Name:
    Type: String
    Description: The name of the queue and of the bus.
    Default: ekstagd
    AllowedPattern: "[A-Za-z0-9_-]{1,64}"

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: {Ref: Name}
      # Polling has long since covered an older event.
      MessageRetentionPeriod: 900
      MaximumMessageSize: 262144
      SqsManagedSseEnabled: true

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [{Ref: Queue}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: {"Fn::GetAtt": [Queue, Arn]}
            Condition:
              ArnEquals:
                aws:SourceArn: {"Fn::GetAtt": [Rule, Arn]}

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: {Ref: Name}

  # GovCloud does not take a policy as a property of the bus.
  BusPolicy:
    Type: AWS::Events::EventBusPolicy
    Properties:
      EventBusName: {"Fn::GetAtt": [Bus, Name]}
      StatementId: OrganizationAccounts
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: {"Fn::GetAtt": [Bus, Arn]}
        Condition:
          StringEquals:
            aws:PrincipalOrgID: {Ref: OrganizationId}

  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: {"Fn::GetAtt": [Bus, Name]}
      State: ENABLED
      # Only AWS itself can send an event with such a source.
      EventPattern:
        source: [{prefix: aws.}]
      Targets:
        - {Id: queue, Arn: {"Fn::GetAtt": [Queue, Arn]}}

Outputs:
  QueueUrl:
    Description: For queue_url.
    Value: {Ref: Queue}
  BusArn:
    Description: For forward.yaml.
    Value: {"Fn::GetAtt": [Bus, Arn]}
