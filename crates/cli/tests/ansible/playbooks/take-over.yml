- hosts: localhost
  gather_facts: false
  module_defaults:
    group/aws:
      region: "{{ 'eu-central-1' }}"
      profile: "{{ omit }}"
    community.aws.cloudformation_stack_set:
      description: Read-only access for audit
  tasks:
    - name: original
      community.aws.cloudformation_stack_set: &arguments
        name: audit-role
        template: audit-role.yaml
        capabilities: CAPABILITY_NAMED_IAM
        parameters: {Level: {value: strict}, Enabled: true, Days: 30, Ratio: 1.10, Token: hidden-value}
        tags: {CostCentre: 42, Reviewed: true}
        admin_role: arn:aws:iam::111111111111:role/fleet-admin
        exec_role: fleet-exec
        accounts: [200000000302, 200000000301]
        regions: [us-east-1, eu-west-1]
        failure_tolerance: {parallel_count: 2}
        wait: true
    - name: ours
      stackfleet.aws.cloudformation_stack_set: *arguments
    - name: ours adds a region
      stackfleet.aws.cloudformation_stack_set: {<<: *arguments, regions: [us-east-1, eu-west-1, us-west-2]}
