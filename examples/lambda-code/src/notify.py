"""Posts an event of the root user to a webhook."""

import json
import logging
import os
import urllib.request

import boto3


def handler(event, _context):
    secret = boto3.client("secretsmanager").get_secret_value(SecretId=os.environ["TOKEN_SECRET"])
    report = {
        "account": event["account"],
        "region": event["region"],
        "event": event["detail"].get("eventName"),
        "audit_account": os.environ["AUDIT_ACCOUNT"],
    }
    request = urllib.request.Request(
        os.environ["WEBHOOK_URL"],
        data=json.dumps(report).encode(),
        headers={"Authorization": f"Bearer {secret['SecretString']}", "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=10) as response:
        logging.info("the webhook answered %s", response.status)
