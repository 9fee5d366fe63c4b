AWSTemplateFormatVersion: "2010-09-09"
Description: A topic and a log group for operational alerts

Parameters:
  RetentionDays:
    Type: Number
    AllowedValues: [7, 30, 90, 365]
    Default: 30

Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: alerts

  Log:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /platform/alerts
      RetentionInDays: !Ref RetentionDays

Outputs:
  TopicArn:
    Value: !Ref Topic
