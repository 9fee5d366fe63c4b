AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket that receives every account's configuration history

Parameters:
  OrganizationId:
    Type: String
    AllowedPattern: o-[a-z0-9]{10,32}
  RetentionDays:
    Type: Number
    MinValue: 365
    Default: 2555

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub config-history-${AWS::AccountId}-${AWS::Region}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          - Id: expire
            Status: Enabled
            ExpirationInDays: !Ref RetentionDays
            NoncurrentVersionExpiration: {NoncurrentDays: 30}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: ConfigChecksTheBucket
            Effect: Allow
            Principal: {Service: config.amazonaws.com}
            Action: [s3:GetBucketAcl, s3:ListBucket]
            Resource: !GetAtt Bucket.Arn
            Condition:
              StringEquals: {aws:SourceOrgID: !Ref OrganizationId}
          - Sid: ConfigDelivers
            Effect: Allow
            Principal: {Service: config.amazonaws.com}
            Action: s3:PutObject
            Resource: !Sub ${Bucket.Arn}/AWSLogs/*
            Condition:
              StringEquals: {aws:SourceOrgID: !Ref OrganizationId}
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource:
              - !GetAtt Bucket.Arn
              - !Sub ${Bucket.Arn}/*
            Condition:
              Bool: {aws:SecureTransport: "false"}

Outputs:
  BucketName:
    Value: !Ref Bucket
