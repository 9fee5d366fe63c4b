AWSTemplateFormatVersion: "2010-09-09"
Description: A read-only role for the audit account

Parameters:
  AuditAccount:
    Type: String
    AllowedPattern: "[0-9]{12}"

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: security-audit
      MaxSessionDuration: 3600
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              AWS: !Sub arn:${AWS::Partition}:iam::${AuditAccount}:root
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/SecurityAudit
        - !Sub arn:${AWS::Partition}:iam::aws:policy/job-function/ViewOnlyAccess

Outputs:
  RoleArn:
    Value: !GetAtt Role.Arn
