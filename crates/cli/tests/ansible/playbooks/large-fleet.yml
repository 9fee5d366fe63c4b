- hosts: localhost
  gather_facts: false
  module_defaults:
    stackfleet.aws.cloudformation_stack_set:
      name: audit-role
      template: audit-role.yaml
      capabilities: [CAPABILITY_NAMED_IAM]
      accounts: "{{ range(200000000301, 200000000321) | list + [200000000401] }}"
      regions: [us-east-1, us-east-2, us-west-2, eu-west-1, eu-west-2, eu-central-1]
      wait: true
  tasks:
    - name: edit
      stackfleet.aws.cloudformation_stack_set: {parameters: {Level: strict}}
    - name: rerun
      stackfleet.aws.cloudformation_stack_set: {parameters: {Level: strict}}
