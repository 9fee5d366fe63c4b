- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - name: lost zeros
      stackfleet.aws.cloudformation_stack_set:
        name: audit_role
        template: audit-role.yaml
        accounts: [012345670123]
        regions: [us-east-1]
    - name: no program on the path
      environment: {PATH: /nonexistent}
      stackfleet.aws.cloudformation_stack_set: {name: audit-role, state: absent}
    - name: wrong path
      stackfleet.aws.cloudformation_stack_set: {name: audit-role, state: absent, stackfleet_path: /nonexistent/stackfleet}
    - name: another program
      stackfleet.aws.cloudformation_stack_set: {name: audit-role, state: absent, stackfleet_path: "{{ another_program }}"}
