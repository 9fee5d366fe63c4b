- hosts: localhost
  gather_facts: false
  tasks:
    - name: absent
      stackfleet.aws.cloudformation_stack_set:
        name: audit-role
        state: absent
        aws_config: {proxies: {http: "{{ proxy }}"}}
