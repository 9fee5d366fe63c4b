Description: Calls a function for each event of the root user

Parameters:
  FunctionArn: {Type: String}

Resources:
  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        detail:
          userIdentity:
            type: [Root]
      Targets:
        - {Id: function, Arn: !Ref FunctionArn}

  Permission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref FunctionArn
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt Rule.Arn
