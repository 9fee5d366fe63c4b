Description: Posts what the root user does to a webhook

Parameters:
  WebhookUrl: {Type: String, AllowedPattern: "https://.+"}
  WebhookToken: {Type: String, NoEcho: true}
  LogLevel: {Type: String, Default: WARN, AllowedValues: [DEBUG, INFO, WARN, ERROR]}
  AuditAccount: {Type: String, AllowedPattern: "[0-9]{12}"}

Resources:
  Token:
    Type: AWS::SecretsManager::Secret
    Properties:
      SecretString: !Ref WebhookToken

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
      Policies:
        - PolicyName: read-the-token
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref Token}

  Function:
    Type: AWS::Lambda::Function
    Properties:
      Code: src
      Handler: notify.handler
      Runtime: python3.13
      Timeout: 20
      Role: !GetAtt Role.Arn
      LoggingConfig: {LogFormat: JSON, ApplicationLogLevel: !Ref LogLevel}
      Environment:
        Variables:
          WEBHOOK_URL: !Ref WebhookUrl
          TOKEN_SECRET: !Ref Token
          AUDIT_ACCOUNT: !Ref AuditAccount

  Trigger:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: trigger.yaml
      Parameters:
        FunctionArn: !GetAtt Function.Arn
