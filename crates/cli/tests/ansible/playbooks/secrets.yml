# The secrets come from files, since Ansible itself quotes a failed task's source and prints its environment.
- hosts: localhost
  gather_facts: false
  vars:
    secret: "{{ lookup('file', folder + '/secret') }}"
  environment:
    PYTHONPATH: "{{ folder }}"
  module_defaults:
    group/stackfleet.aws.aws:
      aws_access_key_id: AKIAEXAMPLE
      aws_secret_access_key: "{{ secret }}-key"
      session_token: "{{ secret }}-token"
      stackfleet_path: "{{ folder }}/spy"
  tasks:
    - name: create
      stackfleet.aws.cloudformation_stack_set: &arguments
        name: audit-role
        template: audit-role.yaml
        capabilities: CAPABILITY_NAMED_IAM
        parameters: {Token: "{{ secret }}-set"}
        regions: us-east-1
        targets:
          - accounts: payments
            parameter_overrides: {Token: "{{ secret }}-override"}
    - name: rotate
      stackfleet.aws.cloudformation_stack_set:
        <<: *arguments
        parameters: {Token: "{{ secret }}-new", Level: strict}
        resend_hidden: true
    - name: misspelt argument
      ignore_errors: true
      stackfleet.aws.cloudformation_stack_set: {<<: *arguments, paramters: {Token: "{{ secret }}-set"}}
