# A Lambda function in every workload account, with its code from this folder and its settings from SSM. It is for the
# sandbox's sample organization, and needs no AWS account:
#
#   stackfleet -f examples/lambda-code/stackfleet.yaml --sandbox apply asset-buckets
#   stackfleet -f examples/lambda-code/stackfleet.yaml --sandbox apply
version: 1

vars:
  assets: ${org.id}-assets

vars_from_ssm:
  regions: /platform/regions

admin:
  region: us-east-1
  account: "111111111111"
  asset_bucket_prefix: ${var.assets}

defaults:
  refuse: [will_fail]
  preferences: {max_concurrent: 25%, concurrency_mode: soft, region_concurrency: parallel}

stack_sets:
  # Code is uploaded before any operation starts, so this set is applied by itself first, and again for a new region.
  asset-buckets:
    template: ../../cloudformation/asset-bucket.yaml
    protect: true
    parameters:
      Prefix: ${var.assets}
      OrganizationId: ${org.id}
    targets:
      - accounts: ${org.management_account}
        regions: ${var.regions}

  # Posts what the root user does to a webhook. It is self-managed, since its template has a nested stack.
  root-activity:
    template: root-activity.yaml
    capabilities: [CAPABILITY_IAM]
    depends_on: [asset-buckets]
    parameter_file: parameters.json
    parameters:
      LogLevel: {ssm: /platform/log-level}
      WebhookToken: {ssm: /platform/webhook-token}
      AuditAccount: {account_id: audit}
    targets:
      - ous: [/Workloads]
        regions: ${var.regions}
