AWSTemplateFormatVersion: "2010-09-09"
Description: The function behind Custom::StackInstance. Deploy it in the account and region that hold the stack sets.

Parameters:
  CodeBucket:
    Type: String
    Description: The bucket, in this region, that holds the package from scripts/package-lambda.
  CodeKey:
    Type: String
    Description: The package's key. Use a new key for each release, or Lambda keeps the old code.
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: What the package was built for.
  StackSetPattern:
    Type: String
    Default: "*"
    AllowedPattern: "[a-zA-Z*][-a-zA-Z0-9*]*"
    Description: The names of the sets that the function may attach instances to, such as baseline-*.
  ManagementAccountId:
    Type: String
    Default: ""
    AllowedPattern: "([0-9]{12})?"
    Description: Only in a delegated administrator's account. Its service-managed sets belong to this account.
  ServiceManagedSets:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether the function may read the organization, which service-managed sets need.
  ReadRoleName:
    Type: String
    Default: ""
    AllowedPattern: "[-\\w+=,.@/*]*"
    Description: The role in member accounts that resources may name as ReadRole. Left empty, the function assumes none.

Conditions:
  ReadsMembers: !Not [!Equals [!Ref ReadRoleName, ""]]
  IsDelegate: !Not [!Equals [!Ref ManagementAccountId, ""]]
  ReadsOrganization: !Equals [!Ref ServiceManagedSets, "true"]

Resources:
  LogGroup:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 90

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: stack-instances
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action:
                  - logs:CreateLogStream
                  - logs:PutLogEvents
                Resource: !GetAtt LogGroup.Arn
              - Sid: ReadSets
                Effect: Allow
                Action:
                  - cloudformation:DescribeStackInstance
                  - cloudformation:DescribeStackSet
                  - cloudformation:DescribeStackSetOperation
                  - cloudformation:ListStackInstances
                  - cloudformation:ListStackSetAutoDeploymentTargets
                  - cloudformation:ListStackSetOperationResults
                  - cloudformation:ListStackSetOperations
                Resource:
                  - !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stackset/${StackSetPattern}:*
                  - !If
                    - IsDelegate
                    - !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${ManagementAccountId}:stackset/${StackSetPattern}:*
                    - !Ref AWS::NoValue
              - Sid: ChangeInstances
                Effect: Allow
                Action:
                  - cloudformation:CreateStackInstances
                  - cloudformation:DeleteStackInstances
                  - cloudformation:UpdateStackInstances
                # AWS checks the set, each target, and each resource type in the set's template.
                Resource:
                  - !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stackset/${StackSetPattern}:*
                  - !Sub arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stackset-target/${StackSetPattern}:*
                  - !Sub arn:${AWS::Partition}:cloudformation:*:*:type/resource/*
                  - !If
                    - IsDelegate
                    - !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${ManagementAccountId}:stackset/${StackSetPattern}:*
                    - !Ref AWS::NoValue
                  - !If
                    - IsDelegate
                    - !Sub arn:${AWS::Partition}:cloudformation:*:${ManagementAccountId}:stackset-target/${StackSetPattern}:*
                    - !Ref AWS::NoValue
              - !If
                - ReadsOrganization
                - Sid: FindAccounts
                  Effect: Allow
                  Action:
                    - organizations:DescribeAccount
                    - organizations:DescribeOrganization
                    - organizations:ListParents
                    - organizations:ListRoots
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - ReadsMembers
                - Sid: ReadMemberStacks
                  Effect: Allow
                  Action:
                    - sts:AssumeRole
                  Resource: !Sub arn:${AWS::Partition}:iam::*:role/${ReadRoleName}
                - !Ref AWS::NoValue
              - !If
                - IsDelegate
                - Sid: CallAsDelegate
                  Effect: Allow
                  Action:
                    - organizations:ListDelegatedAdministrators
                  Resource: "*"
                - !Ref AWS::NoValue

  Function:
    Type: AWS::Lambda::Function
    Properties:
      Description: Custom::StackInstance
      Runtime: provided.al2023
      Handler: bootstrap
      Architectures: [!Ref Architecture]
      Code:
        S3Bucket: !Ref CodeBucket
        S3Key: !Ref CodeKey
      Role: !GetAtt Role.Arn
      MemorySize: 256
      Timeout: 900
      LoggingConfig:
        LogGroup: !Ref LogGroup

  # Apart from the role, which the function depends on, so that it can name the function.
  HandOver:
    Type: AWS::IAM::RolePolicy
    Properties:
      RoleName: !Ref Role
      PolicyName: hand-over
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt Function.Arn

Outputs:
  RoleArn:
    Description: The function's role, for a read role to trust.
    Value: !GetAtt Role.Arn
  ServiceToken:
    Description: The ServiceToken of every Custom::StackInstance.
    Value: !GetAtt Function.Arn
    Export:
      Name: !Sub ${AWS::StackName}-ServiceToken
