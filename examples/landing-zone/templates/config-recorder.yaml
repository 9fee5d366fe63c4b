AWSTemplateFormatVersion: "2010-09-09"
Description: Records resource configuration, and delivers it to the log archive

Parameters:
  Bucket:
    Type: String
  HomeRegion:
    Type: String
    Description: Global resources, such as IAM roles, are recorded in this region only
  Frequency:
    Type: String
    AllowedValues: [CONTINUOUS, DAILY]
    Default: CONTINUOUS

Conditions:
  IsHomeRegion: !Equals [!Ref "AWS::Region", !Ref HomeRegion]

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: config.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref "AWS::AccountId"}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWS_ConfigRole

  Recorder:
    Type: AWS::Config::ConfigurationRecorder
    Properties:
      RoleARN: !GetAtt Role.Arn
      RecordingGroup:
        AllSupported: true
        IncludeGlobalResourceTypes: !If [IsHomeRegion, true, false]
      RecordingMode:
        RecordingFrequency: !Ref Frequency

  Channel:
    Type: AWS::Config::DeliveryChannel
    Properties:
      S3BucketName: !Ref Bucket
      ConfigSnapshotDeliveryProperties: {DeliveryFrequency: TwentyFour_Hours}
