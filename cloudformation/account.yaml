AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  One account's baseline. It joins three stack sets that are owned elsewhere, in order, and leaves them in reverse order
  when this stack is deleted. Deploy one such stack for each account, beside the function.

Parameters:
  AccountId:
    Type: String
    AllowedPattern: "[0-9]{12}"
  HomeRegion:
    Type: String
    Default: eu-west-1
  NetworkCidr:
    Type: String
    Default: 10.20.0.0/16
  FunctionStack:
    Type: String
    Default: stackfleet-lambda
    Description: The name of the stack made from stackfleet-lambda.yaml.

Resources:
  # The logs outlive the account's baseline.
  LogBucket:
    Type: Custom::StackInstance
    Properties:
      ServiceToken:
        Fn::ImportValue: !Sub ${FunctionStack}-ServiceToken
      StackSetName: log-bucket
      AccountId: !Ref AccountId
      Region: !Ref HomeRegion
      RetainStack: true

  # An account that has the role already keeps it.
  AuditRole:
    Type: Custom::StackInstance
    DependsOn: LogBucket
    Properties:
      ServiceToken:
        Fn::ImportValue: !Sub ${FunctionStack}-ServiceToken
      StackSetName: audit-role
      AccountId: !Ref AccountId
      Region: !Ref HomeRegion
      Adopt: true

  Network:
    Type: Custom::StackInstance
    DependsOn: AuditRole
    Properties:
      ServiceToken:
        Fn::ImportValue: !Sub ${FunctionStack}-ServiceToken
      StackSetName: network
      AccountId: !Ref AccountId
      Region: !Ref HomeRegion
      ParameterOverrides:
        Cidr: !Ref NetworkCidr

Outputs:
  NetworkStackId:
    Description: The network's stack in the member account.
    Value: !GetAtt Network.StackId
