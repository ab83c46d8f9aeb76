# A StackSet, over every account and region that ekstagd serves. See docs/queue.md.
AWSTemplateFormatVersion: "2010-09-09"
Description: Forwards the events that concern ekstagd to the bus of its queue.

Parameters:
  BusArn:
    Type: String
    Description: The output of that name of queue.yaml.
    AllowedPattern: arn:aws[a-z-]*:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+

Resources:
  # It has no name, since roles are global and this stack is in every region.
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "events:PutEvents", Resource: {Ref: BusArn}}

  Calls:
    Type: AWS::Events::Rule
    Properties:
      Description: Needs a CloudTrail trail.
      State: ENABLED
      EventPattern:
        source: [aws.eks, aws.autoscaling, aws.elasticloadbalancing]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventName: [CreateCluster, UpdateClusterConfig, UpdateClusterVersion, DeleteCluster,
                      CreateNodegroup, UpdateNodegroupConfig, UpdateNodegroupVersion, DeleteNodegroup,
                      TagResource, UntagResource, CreateAutoScalingGroup, CreateOrUpdateTags, DeleteTags,
                      CreateLoadBalancer, AddTags, RemoveTags]
          errorCode: [{exists: false}]
          userAgent: [{anything-but: {prefix: ekstagd/}}, {exists: false}]
      Targets:
        - {Id: bus, Arn: {Ref: BusArn}, RoleArn: {"Fn::GetAtt": [Role, Arn]}}

  Instances:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.ec2]
        detail-type: [EC2 Instance State-change Notification]
        detail: {state: [running]}
      Targets:
        - {Id: bus, Arn: {Ref: BusArn}, RoleArn: {"Fn::GetAtt": [Role, Arn]}}

  Storage:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.ec2]
        detail-type: [EBS Volume Notification, EBS Snapshot Notification]
        detail: {event: [createVolume, createSnapshot], result: [available, succeeded]}
      Targets:
        - {Id: bus, Arn: {Ref: BusArn}, RoleArn: {"Fn::GetAtt": [Role, Arn]}}

  Tags:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.tag]
        detail-type: [Tag Change on Resource]
        detail: {service: [ec2, eks, autoscaling, elasticloadbalancing, logs]}
      Targets:
        - {Id: bus, Arn: {Ref: BusArn}, RoleArn: {"Fn::GetAtt": [Role, Arn]}}
