- hosts: localhost
  gather_facts: false
  module_defaults:
    stackfleet.aws.cloudformation_stack_set:
      name: audit-role
      template: audit-role.yaml
      capabilities: CAPABILITY_NAMED_IAM
      organizational_units: [/Workloads]
      account_tags: {budget: 250, environment: staging}
      regions: us-east-1
      failure_tolerance: {parallel_count: 10}
      concurrency_mode: soft
      parameters: &first {Level: one, Token: {value: first, version: 1}}
      waves:
        - &canary {accounts: canary, alarms: [errors, {name: errors, account: canary, region: us-east-1}]}
      holds: [{accounts: media-staging, reason: frozen}]
      refuse: [will_fail]
  tasks:
    - name: create
      stackfleet.aws.cloudformation_stack_set:
    - name: rolled back
      ignore_errors: true
      stackfleet.aws.cloudformation_stack_set: &failing
        parameters: {<<: *first, Level: two}
        waves: [{<<: *canary, check: [sh, -c, "echo the login page is down; false"]}]
        on_failure: rollback
    - name: halted
      ignore_errors: true
      stackfleet.aws.cloudformation_stack_set: {<<: *failing, on_failure: halt}
    - name: finished
      stackfleet.aws.cloudformation_stack_set: {parameters: {<<: *first, Level: two}}
    - name: rotated
      stackfleet.aws.cloudformation_stack_set: &rotated
        parameters: {Level: two, Token: {value: second, version: 2}}
    - name: rotated again
      stackfleet.aws.cloudformation_stack_set: *rotated
    - name: protected
      ignore_errors: true
      stackfleet.aws.cloudformation_stack_set: {state: absent, protect: true}
    - name: a bare truth value
      ignore_errors: true
      stackfleet.aws.cloudformation_stack_set: {account_tags: {critical: true}}
