"""Drives the sample organization at AWS_ENDPOINT_URL."""

import datetime
import time

import boto3
from botocore.exceptions import ClientError

TEMPLATE = """# <café> & a line that ends in CRLF\r
Parameters:
  Level: {Type: String, Default: basic, AllowedValues: [basic, strict]}
  Token: {Type: String, NoEcho: true}
Resources:
  Key: {Type: AWS::KMS::Key}
Outputs:
  Greeting: {Value: !Sub "${Level} in ${AWS::AccountId}"}
"""
AUDIT, ARCHIVE, DELEGATE = "200000000101", "200000000102", "200000000203"
TOKEN = [{"ParameterKey": "Token", "ParameterValue": "s3cret"}]


def refusal(call, **request):
    try:
        call(**request)
    except ClientError as error:
        return error.response["Error"]["Code"]
    raise AssertionError(f"{call} accepted {request}")


def listed(client, method, key, **request):
    return [item for page in client.get_paginator(method).paginate(**request) for item in page[key]]


def finish(client, name, reply, **request):
    while True:
        described = client.describe_stack_set_operation(StackSetName=name, OperationId=reply["OperationId"], **request)
        operation = described["StackSetOperation"]
        if "EndTimestamp" in operation:
            assert operation["Status"] == "SUCCEEDED", operation
            assert operation["EndTimestamp"] <= datetime.datetime.now(datetime.UTC), "timestamps follow the wall clock"
            return operation
        time.sleep(0.01)


def as_account(account, service):
    role = f"arn:aws:iam::{account}:role/reader"
    keys = boto3.client("sts").assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
    return boto3.client(service, aws_access_key_id=keys["AccessKeyId"], aws_secret_access_key=keys["SecretAccessKey"])


def sts():
    assert boto3.client("sts").get_caller_identity()["Account"] == "111111111111"
    assert as_account(AUDIT, "sts").get_caller_identity()["Account"] == AUDIT
    assert refusal(as_account, account=ARCHIVE, service="sts") == "AccessDenied"
    government = boto3.client("sts", region_name="us-gov-west-1")
    assert government.get_caller_identity()["Arn"].startswith("arn:aws-us-gov:")


def s3():
    client, place = boto3.client("s3"), {"Bucket": "templates", "Key": "a b/key.yaml"}
    assert refusal(client.get_object, **place) == "NoSuchKey"
    assert refusal(client.head_object, **place) == "404"
    client.put_object(Body=TEMPLATE.encode(), **place)
    assert client.head_object(**place)["ContentLength"] == len(TEMPLATE.encode())
    assert client.get_object(**place)["Body"].read().decode() == TEMPLATE


def self_managed_set():
    client, name = boto3.client("cloudformation"), {"StackSetName": "keys"}
    assert refusal(client.describe_stack_set, **name) == "StackSetNotFoundException"
    url = "https://templates.s3.us-east-1.amazonaws.com/a%20b/key.yaml"
    client.create_stack_set(TemplateURL=url, Parameters=TOKEN, **name)
    described = client.describe_stack_set(**name)["StackSet"]
    assert described["TemplateBody"] == TEMPLATE
    assert [parameter["ParameterValue"] for parameter in described["Parameters"]] == ["basic", "****"]
    assert [parameter["NoEcho"] for parameter in client.get_template_summary(**name)["Parameters"]] == [False, True]
    assert boto3.client("cloudformation", region_name="eu-west-1").list_stack_sets()["Summaries"] == []

    accounts = [AUDIT] + [f"{number:012}" for number in range(1, 60)]
    grid = {"Accounts": accounts, "Regions": ["us-east-1", "eu-west-1"], **name}
    strict = [{"ParameterKey": "Level", "ParameterValue": "strict"}]
    preferences = {"MaxConcurrentPercentage": 50, "RegionOrder": ["eu-west-1", "us-east-1"]}
    reply = client.create_stack_instances(ParameterOverrides=strict, OperationPreferences=preferences, **grid)
    assert finish(client, "keys", reply)["OperationPreferences"] == preferences
    assert [cell["Status"] for cell in listed(client, "list_stack_instances", "Summaries", **name)] == ["CURRENT"] * 120
    results = listed(client, "list_stack_set_operation_results", "Summaries", OperationId=reply["OperationId"], **name)
    assert [result["Region"] for result in results] == ["eu-west-1"] * 60 + ["us-east-1"] * 60

    cell = {"StackInstanceAccount": AUDIT, "StackInstanceRegion": "us-east-1", **name}
    instance = client.describe_stack_instance(**cell)["StackInstance"]
    assert instance["ParameterOverrides"] == strict
    [stack] = as_account(AUDIT, "cloudformation").describe_stacks(StackName=instance["StackId"])["Stacks"]
    assert stack["Outputs"] == [{"OutputKey": "Greeting", "OutputValue": f"strict in {AUDIT}"}]
    assert refusal(client.describe_stacks, StackName=instance["StackId"]) == "ValidationError"

    finish(client, "keys", client.update_stack_instances(ParameterOverrides=[], **grid))
    assert client.describe_stack_instance(**cell)["StackInstance"]["ParameterOverrides"] == []
    drift = finish(client, "keys", client.detect_stack_set_drift(**name))["StackSetDriftDetectionDetails"]
    assert (drift["DriftStatus"], drift["InSyncStackInstancesCount"]) == ("IN_SYNC", 120)
    finish(client, "keys", client.delete_stack_instances(RetainStacks=False, **grid))
    history = listed(client, "list_stack_set_operations", "Summaries", **name)
    assert [operation["Action"] for operation in history] == ["DELETE", "DETECT_DRIFT", "UPDATE", "CREATE"]
    client.delete_stack_set(**name)
    assert client.describe_type(Type="RESOURCE", TypeName="Acme::Thing::Widget")["ProvisioningType"] == "IMMUTABLE"


def organization():
    """Gives the id of /Workloads."""
    client = boto3.client("organizations")
    assert client.describe_organization()["Organization"]["MasterAccountId"] == "111111111111"
    [root] = client.list_roots()["Roots"]
    ous = listed(client, "list_organizational_units_for_parent", "OrganizationalUnits", ParentId=root["Id"])
    ids = {ou["Name"]: ou["Id"] for ou in ous}
    assert len(client.list_accounts()["Accounts"]) == 20
    assert len(listed(client, "list_accounts", "Accounts")) == 60
    assert client.list_accounts_for_parent(ParentId=ids["Workloads"])["Accounts"] == [], "listing is not recursive"
    assert client.list_accounts_for_parent(ParentId=ids["Suspended"])["Accounts"][0]["State"] == "SUSPENDED"
    assert client.list_parents(ChildId=AUDIT)["Parents"] == [{"Id": ids["Security"], "Type": "ORGANIZATIONAL_UNIT"}]
    assert {"Key": "environment", "Value": "prod"} in client.list_tags_for_resource(ResourceId=AUDIT)["Tags"]
    assert [account["Id"] for account in client.list_delegated_administrators()["DelegatedAdministrators"]] == [
        DELEGATE
    ]
    assert refusal(as_account(AUDIT, "organizations").list_roots) == "AccessDeniedException"
    return ids["Workloads"]


def delegated_set(ou):
    client, name = as_account(DELEGATE, "cloudformation"), {"StackSetName": "as-delegate", "CallAs": "DELEGATED_ADMIN"}
    assert client.describe_organizations_access(CallAs="DELEGATED_ADMIN")["Status"] == "ENABLED"
    model = {"PermissionModel": "SERVICE_MANAGED", "AutoDeployment": {"Enabled": True}}
    client.create_stack_set(TemplateBody=TEMPLATE, Parameters=TOKEN, **model, **name)
    assert refusal(client.describe_stack_set, StackSetName="as-delegate") == "StackSetNotFoundException"
    assert ":111111111111:" in client.describe_stack_set(**name)["StackSet"]["StackSetARN"]
    targets = {"OrganizationalUnitIds": [ou], "AccountFilterType": "NONE"}
    reply = client.create_stack_instances(DeploymentTargets=targets, Regions=["us-east-1"], **name)
    assert finish(client, "as-delegate", reply, CallAs="DELEGATED_ADMIN")["DeploymentTargets"] == targets
    armed = client.list_stack_set_auto_deployment_targets(**name)["Summaries"]
    assert armed == [{"OrganizationalUnitId": ou, "Regions": ["us-east-1"]}]


def ecs():
    client = boto3.client("ecs")
    [cluster] = client.list_clusters()["clusterArns"]
    assert len(client.list_services(cluster=cluster)["serviceArns"]) == 4
    sent = [{"type": "spread", "field": "host"}, {"type": "binpack", "field": "cpu"}, {"type": "random"}]
    client.update_service(cluster="prod", service="web", placementStrategy=sent, forceNewDeployment=True)
    client.update_service(cluster="prod", service="web", placementConstraints=[{"type": "distinctInstance"}])
    described = client.describe_services(cluster="prod", services=["web", "nope"])
    [web] = described["services"]
    assert [strategy.get("field") for strategy in web["placementStrategy"]] == ["instanceId", "CPU", None]
    assert described["failures"][0]["reason"] == "MISSING"
    assert client.describe_task_definition(taskDefinition=web["taskDefinition"])["taskDefinition"]["revision"] == 1
    cleared = client.update_service(cluster="prod", service="web", placementStrategy=[])["service"]
    assert (cleared["placementStrategy"], len(cleared["placementConstraints"])) == ([], 1)
    empty_field = [{"type": "random", "field": ""}]
    for service, strategies in [("api", sent), ("log-agent", sent), ("web", sent * 2), ("web", empty_field)]:
        code = refusal(client.update_service, cluster="prod", service=service, placementStrategy=strategies)
        assert code == "InvalidParameterException"
    assert refusal(client.update_service, cluster="prod", service="nope") == "ServiceNotFoundException"
    assert refusal(client.update_service, cluster="nope", service="web") == "ClusterNotFoundException"


sts()
s3()
self_managed_set()
delegated_set(organization())
ecs()
