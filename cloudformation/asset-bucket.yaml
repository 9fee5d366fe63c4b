AWSTemplateFormatVersion: "2010-09-09"
Description: One region's bucket for the code and nested templates that stackfleet packages

Parameters:
  Prefix:
    Type: String
    Description: The manifest's asset_bucket_prefix. The bucket is named PREFIX-REGION.
    AllowedPattern: "[a-z0-9][a-z0-9-]*"
    MaxLength: 48
  OrganizationId:
    Type: String
    Description: The organization whose accounts may read the objects.
    AllowedPattern: "o-[a-z0-9]{10,32}"

Resources:
  # A stack that rolls back needs its earlier objects, so nothing here expires them.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub ${Prefix}-${AWS::Region}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      VersioningConfiguration: {Status: Enabled}

  Policy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TheOrganizationReads
            Effect: Allow
            Principal: "*"
            Action: ["s3:GetObject", "s3:GetObjectVersion"]
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/stackfleet/*
            Condition:
              StringEquals: {"aws:PrincipalOrgID": !Ref OrganizationId}
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource:
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/*
            Condition:
              Bool: {"aws:SecureTransport": "false"}

Outputs:
  BucketName:
    Value: !Ref Bucket
