DOCUMENTATION:
  module: cloudformation_stack_set
  short_description: Keep a CloudFormation stack set and its instances as declared
  version_added: 0.1.0
  description:
    - Reads a stack set and all its instances, works out what differs from the task, and starts only the operations
      that this takes. A task that already holds makes no write call and reports no change.
    - Takes the arguments of M(community.aws.cloudformation_stack_set) and gives its return values.
    - C(module_defaults) for the groups C(aws), C(amazon.aws.aws), C(community.aws.aws) and C(stackfleet.aws.aws)
      apply, as do those for M(community.aws.cloudformation_stack_set).
  author: The stackfleet contributors
  requirements:
    - The C(stackfleet) program, of the same release, on the host that runs the task.
  attributes:
    check_mode:
      description: Plans against AWS and writes nothing.
      support: full
    diff_mode:
      description: Shows the plan, with the resources that it changes inside the stacks.
      support: full
  options:
    name:
      description: The set's name. AWS allows a letter followed by letters, digits and hyphens.
      type: str
      required: true
    state:
      description:
        - V(present) creates and updates. It removes no instance unless O(purge_instances=true).
        - V(absent) deletes the instances that the task selects, and then the set. If other instances remain, so does
          the set, and the task fails. With O(purge_instances=true) it deletes them all.
      type: str
      choices: [present, absent]
      default: present
    description:
      description: The set's description. Left out, it stays as it is.
      type: str
    template:
      description:
        - A template file on the host that runs the task.
        - Give at most one of O(template), O(template_body) and O(template_url). With none, the set keeps its template.
      type: path
    template_body:
      description: The template as text.
      type: str
    template_url:
      description: The address of a template in S3. It is read and compared, which takes C(s3:GetObject).
      type: str
    template_bucket:
      description: An S3 bucket to which a template over 51,200 bytes is uploaded.
      type: str
    parameters:
      description:
        - The template's parameters. Those left out take its defaults.
        - A value is a scalar, sent as Python prints it (V(true) becomes C(True)), or a dictionary with C(value) or
          C(use_previous_value).
        - AWS does not reveal NoEcho values, so a change of one alone goes unnoticed. Give its dictionary a C(version)
          beside C(value), and raise that with each new value. It is then sent once.
      type: dict
      default: {}
    capabilities:
      description: What the template may do. Left out or empty, they stay as they are.
      type: list
      elements: str
      choices: [CAPABILITY_IAM, CAPABILITY_NAMED_IAM, CAPABILITY_AUTO_EXPAND]
    tags:
      description: Replaces all the set's tags. Left out or empty, they stay as they are.
      type: dict
    administration_role_arn:
      description: The role through which AWS operates a self-managed set. Left out, it stays as it is.
      type: str
      aliases: [admin_role_arn, administration_role, admin_role]
    execution_role_name:
      description: The role in each target account of a self-managed set. Left out, it stays as it is.
      type: str
      aliases: [execution_role, exec_role, exec_role_name]
    permission_model:
      description: Left out, a new set is self-managed and an existing one stays as it is.
      type: str
      choices: [self_managed, service_managed]
    auto_deployment:
      description: Whether AWS deploys a service-managed set to accounts that join its organizational units.
      type: dict
      suboptions:
        enabled:
          description: Switches automatic deployment on or off.
          type: bool
          required: true
        retain_stacks_on_account_removal:
          description: Keeps the stacks of an account that leaves.
          type: bool
          default: false
    managed_execution:
      description: Whether AWS queues operations on a busy set. Left out, it stays as it is.
      type: bool
    accounts:
      description:
        - Account ids, or names in the organization. Quote an id that starts with a zero.
        - V(present) needs this, O(organizational_units), O(account_tags) or O(targets).
      type: list
      elements: str
    organizational_units:
      description: Ids, or paths such as C(/Workloads/Prod). Nested units are included, and C(/) is the root.
      type: list
      elements: str
      aliases: [ous]
    account_tags:
      description: Narrows O(accounts) and O(organizational_units), or else the organization, to those with these tags.
      type: dict
    exclude_accounts:
      description: Accounts that the task never selects, whichever unit or target holds them.
      type: list
      elements: str
    nested:
      description: V(false) takes only the direct members of O(organizational_units).
      type: bool
    exclude_regions:
      description: Regions that the task never selects.
      type: list
      elements: str
    regions:
      description:
        - The regions in which each selected account gets an instance, in the order of deployment.
        - V(all) alone is every region that both the account and the administrator have enabled.
      type: list
      elements: str
    parameter_overrides:
      description: Values that replace O(parameters) in every instance that the task selects. Written like them.
      type: dict
    targets:
      description: Further selections of instances. Where they overlap, the later one's override wins.
      type: list
      elements: dict
      suboptions:
        name:
          description: Tells this target's hidden values from another's. An override with a C(version) needs it.
          type: str
        accounts:
          description: As O(accounts).
          type: list
          elements: str
        organizational_units:
          description: As O(organizational_units).
          type: list
          elements: str
          aliases: [ous]
        account_tags:
          description: As O(account_tags).
          type: dict
        nested:
          description: Left out, O(nested).
          type: bool
        regions:
          description: Left out, O(regions).
          type: list
          elements: str
        parameter_overrides:
          description: Laid over O(parameter_overrides) in these instances.
          type: dict
    waves:
      description:
        - The order of a rollout. An instance belongs to the first wave that selects it, and the rest go last.
        - A wave starts only once the one before it is deployed, has baked, and has passed its check and alarms. A task
          that is run again passes these gates again, even with nothing to change.
        - O(wait_timeout) must allow for the bakes.
      type: list
      elements: dict
      suboptions:
        accounts:
          description: As O(accounts).
          type: list
          elements: str
        organizational_units:
          description: As O(organizational_units).
          type: list
          elements: str
          aliases: [ous]
        account_tags:
          description: As O(account_tags).
          type: dict
        percent:
          description: This share of the set's accounts, with those of earlier waves.
          type: int
        regions:
          description: Only these regions.
          type: list
          elements: str
        bake:
          description: How long to wait once the wave is deployed, such as V(90s) or V(1h30m).
          type: str
        check:
          description: A program and its arguments, which must succeed after the bake. It runs with no shell.
          type: list
          elements: str
        check_every:
          description: How often the check also runs through the bake.
          type: str
        alarms:
          description:
            - CloudWatch alarms that must not fire. A name means that alarm in each of the wave's accounts and regions.
            - A dictionary has C(name), and may have C(account) and C(region).
          type: list
          elements: raw
        tolerate:
          description: How many of the wave's instances may fail.
          type: int
    holds:
      description: Instances that are reported and never touched.
      type: list
      elements: dict
      aliases: [hold]
      suboptions:
        accounts:
          description: Left out, all.
          type: list
          elements: str
        regions:
          description: Left out, all.
          type: list
          elements: str
        reason:
          description: Shown in the warning.
          type: str
    protect:
      description: Refuses to delete the set or an instance, and to remove or replace a resource in one.
      type: bool
      default: false
    refuse:
      description: The codes of the warnings that fail the task before any write, such as V(will_fail).
      type: list
      elements: str
    on_failure:
      description: After a closed gate or an exceeded tolerance, V(rollback) puts back what the task replaced.
      type: str
      choices: [halt, rollback]
      default: halt
    read_role:
      description: The role in member accounts through which alarms and events are read. Left out, the execution role.
      type: str
    allow:
      description: Codes that stay warnings, whatever O(refuse) says.
      type: list
      elements: str
    allow_replace:
      description: Lets the resources of a protected set be removed or replaced.
      type: bool
      default: false
    all_at_once:
      description: Lets a change that AWS does not track, such as one of tags alone, pass waves and holds.
      type: bool
      default: false
    no_waves:
      description: Goes without O(waves).
      type: bool
      default: false
    failure_tolerance:
      description: The pace of operations. A zero counts as left out, which means one account at a time and no failure.
      type: dict
      default: {}
      suboptions:
        fail_count:
          description: How many accounts may fail in each region. Such failures give a warning, not a failed task.
          type: int
        fail_percentage:
          description: The same, as a percentage.
          type: int
        parallel_count:
          description: How many accounts are deployed at once in each region.
          type: int
        parallel_percentage:
          description: The same, as a percentage.
          type: int
    region_concurrency:
      description: Whether regions are deployed in turn, as AWS does by default, or at once.
      type: str
      choices: [sequential, parallel]
    concurrency_mode:
      description: V(strict), AWS's default, runs at most one account more than may fail. V(soft) lifts that cap.
      type: str
      choices: [strict, soft]
    purge_stacks:
      description: V(false) keeps the stacks of deleted instances in their accounts.
      type: bool
      default: true
    purge_instances:
      description:
        - Also deletes every instance that the task does not select.
        - Deleting more than 10 instances and more than a fifth of the set this way needs O(max_deletes).
        - An OU that holds no account selects nothing, so a task with only that OU deletes every instance.
      type: bool
      default: false
    purge_overrides:
      description: Clears the overrides that the task does not give, in the instances that it selects.
      type: bool
      default: false
    max_deletes:
      description: The most instances that the task may delete. With more to delete, it fails and writes nothing.
      type: int
    detach_stuck:
      description: Removes instances that are INOPERABLE or in suspended accounts from the set, and keeps their stacks.
      type: bool
      default: false
    resend_hidden:
      description: Sends the NoEcho values even if nothing else differs, and so always reports a change.
      type: bool
      default: false
    wait:
      description: Has no effect. The module always waits, since one operation must end before the next starts.
      type: bool
      default: false
    wait_timeout:
      description:
        - How many seconds the task may take. An operation that still runs then is left running.
        - That gives a warning if it is the task's last, and fails the task if others, or a gate, were to follow.
      type: int
      default: 900
    stackfleet_path:
      description: The C(stackfleet) program. Left out, it is sought on E(PATH).
      type: path
    call_as:
      description: V(delegated_admin) acts on the organization's service-managed sets from a delegated account.
      type: str
      choices: [self, delegated_admin]
      default: self
    access_key:
      description: An access key id. Left out, E(AWS_ACCESS_KEY_ID) or E(AWS_ACCESS_KEY).
      type: str
      aliases: [aws_access_key_id, aws_access_key]
    secret_key:
      description: Its secret. Left out, E(AWS_SECRET_ACCESS_KEY) or E(AWS_SECRET_KEY).
      type: str
      aliases: [aws_secret_access_key, aws_secret_key]
    session_token:
      description: The token of temporary credentials. Left out, E(AWS_SESSION_TOKEN).
      type: str
      aliases: [aws_session_token]
    profile:
      description: A named profile, instead of keys. Left out, E(AWS_PROFILE) or E(AWS_DEFAULT_PROFILE).
      type: str
      aliases: [aws_profile]
    region:
      description: Where the set itself lives. Left out, E(AWS_REGION), E(AWS_DEFAULT_REGION) or the profile's.
      type: str
      aliases: [aws_region]
    endpoint_url:
      description: Another address for every AWS service. Left out, E(AWS_URL) or E(AWS_ENDPOINT_URL).
      type: str
      aliases: [aws_endpoint_url]
    validate_certs:
      description: Certificates are always checked, and V(false) gives a warning. Use O(aws_ca_bundle).
      type: bool
      default: true
    aws_ca_bundle:
      description: A PEM file of certificate authorities to trust. Left out, E(AWS_CA_BUNDLE).
      type: path
    aws_config:
      description:
        - Botocore settings. C(proxies), C(use_fips_endpoint) and C(use_dualstack_endpoint) are followed.
        - Any other has no effect, and gives a warning.
      type: dict
    debug_botocore_endpoint_logs:
      description: Adds RV(resource_actions) to the result. Left out, E(ANSIBLE_DEBUG_BOTOCORE_LOGS).
      type: bool
      default: false

EXAMPLES: |
  - name: Give two accounts an audit role in two regions
    stackfleet.aws.cloudformation_stack_set:
      name: audit-role
      template: audit-role.yaml
      capabilities: CAPABILITY_NAMED_IAM
      parameters: {Level: basic}
      accounts: [200000000301, "200000000302"]
      regions: [us-east-1, eu-west-1]

  - name: Cover exactly the workload accounts, more strictly in production
    stackfleet.aws.cloudformation_stack_set:
      name: audit-role
      template: audit-role.yaml
      capabilities: CAPABILITY_NAMED_IAM
      organizational_units: [/Workloads]
      exclude_accounts: [canary]
      regions: [us-east-1, eu-west-1]
      targets:
        - organizational_units: [/Workloads/Prod]
          parameter_overrides: {Level: strict}
      purge_instances: true
      failure_tolerance: {parallel_percentage: 25}
      concurrency_mode: soft
      region_concurrency: parallel

  - name: Delete the set with all its instances, provided that there are at most 80
    stackfleet.aws.cloudformation_stack_set:
      name: audit-role
      state: absent
      purge_instances: true
      max_deletes: 80

RETURN:
  stack_set:
    description: The answer to DescribeStackSet, with keys in snake case and C(tags) as a dictionary.
    type: dict
    returned: when O(state=present) and the set exists
  stack_instances:
    description: Every page of ListStackInstances, by region and then account.
    type: list
    elements: dict
    returned: when O(state=present) and the set exists
  operations:
    description: The answer to DescribeStackSetOperation for each operation that the task started.
    type: list
    elements: dict
    returned: when O(state=present) and the set exists
  operations_log:
    description: Every page of ListStackSetOperations, oldest first.
    type: list
    elements: dict
    returned: when O(state=present) and the set exists
  plan:
    description: The plan, as C(stackfleet plan --format json) prints it. It holds no NoEcho value.
    type: dict
    returned: once the set has been read
  failures:
    description:
      - The instances that failed, grouped by cause. Each group has C(reason), C(hint) and C(cells).
      - C(resources) has what the stacks' events blame, as read in C(seen_in) of the instances. Where they cannot be
        read, C(note) says why and C(command) reads them.
    type: list
    elements: dict
    returned: when the plan was applied
  rolled_back:
    description: Whether a rollback has put back all that it can.
    type: bool
    returned: when the plan was applied
  rollback:
    description: Its C(operations), the instances that are C(restored) or C(still_changed), and any C(problem).
    type: dict
    returned: when a rollback was called for
  stderr:
    description: The program's log. At the level C(debug) it has each AWS call, with its request id.
    type: str
    returned: when the task's C(environment) sets E(STACKFLEET_LOG)
  msg:
    description: What was done, or would be, in a sentence.
    type: str
    returned: always
  meta:
    description: An empty list, for playbooks that expect it.
    type: list
    returned: in check mode
  resource_actions:
    description: The AWS calls that were made, such as C(cloudformation:DescribeStackSet).
    type: list
    elements: str
    returned: when O(debug_botocore_endpoint_logs=true)
