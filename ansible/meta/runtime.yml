requires_ansible: ">=2.16.0"
action_groups:
  aws:
    - cloudformation_stack_set
