AWSTemplateFormatVersion: "2010-09-09"
Description: A monthly cost budget that warns before it is spent

Parameters:
  MonthlyLimit:
    Type: Number
    Description: In US dollars
    MinValue: 1
    Default: 100
  Email:
    Type: String

Resources:
  Budget:
    Type: AWS::Budgets::Budget
    Properties:
      Budget:
        BudgetType: COST
        TimeUnit: MONTHLY
        BudgetLimit: {Amount: !Ref MonthlyLimit, Unit: USD}
      NotificationsWithSubscribers:
        - Notification: {NotificationType: FORECASTED, ComparisonOperator: GREATER_THAN, Threshold: 100}
          Subscribers:
            - {SubscriptionType: EMAIL, Address: !Ref Email}
