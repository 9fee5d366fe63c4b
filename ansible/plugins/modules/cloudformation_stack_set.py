"""Checks the task's arguments and hands them to the stackfleet program, which does all the deciding.

The documentation is in cloudformation_stack_set.yml.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
from typing import Any

from ansible.module_utils.basic import AnsibleModule, env_fallback

PROTOCOL = 1
NOT_SHOWN = "VALUE_NOT_SHOWN"
HOW_TO_INSTALL = (
    "Install it on the host that runs the task, with `pip install` of its wheel or "
    "`cargo install --locked --git <repository> stackfleet`, or set stackfleet_path."
)


def text_list(**more: Any) -> dict[str, Any]:
    return {"type": "list", "elements": "str", **more}


def from_environment(*names: str) -> tuple[Any, list[str]]:
    return env_fallback, list(names)


CONNECTION: dict[str, dict[str, Any]] = {
    "access_key": {
        "aliases": ["aws_access_key_id", "aws_access_key"],
        "fallback": from_environment("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"),
        "no_log": False,
    },
    "secret_key": {
        "aliases": ["aws_secret_access_key", "aws_secret_key"],
        "fallback": from_environment("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"),
        "no_log": True,
    },
    "session_token": {
        "aliases": ["aws_session_token"],
        "fallback": from_environment("AWS_SESSION_TOKEN"),
        "no_log": True,
    },
    "profile": {"aliases": ["aws_profile"], "fallback": from_environment("AWS_PROFILE", "AWS_DEFAULT_PROFILE")},
    "region": {"aliases": ["aws_region"], "fallback": from_environment("AWS_REGION", "AWS_DEFAULT_REGION")},
    "endpoint_url": {"aliases": ["aws_endpoint_url"], "fallback": from_environment("AWS_URL")},
    "validate_certs": {"type": "bool", "default": True},
    "aws_ca_bundle": {"type": "path", "fallback": from_environment("AWS_CA_BUNDLE")},
    "debug_botocore_endpoint_logs": {
        "type": "bool",
        "default": False,
        "fallback": from_environment("ANSIBLE_DEBUG_BOTOCORE_LOGS"),
    },
    "call_as": {"choices": ["self", "delegated_admin"], "default": "self"},
}

SELECTION: dict[str, dict[str, Any]] = {
    "accounts": text_list(),
    "organizational_units": text_list(aliases=["ous"]),
    "account_tags": {"type": "dict"},
    "regions": text_list(),
}

TARGET: dict[str, dict[str, Any]] = {**SELECTION, "nested": {"type": "bool"}, "parameter_overrides": {"type": "dict"}}
NAMED_TARGET: dict[str, dict[str, Any]] = {**TARGET, "name": {}}

WAVE: dict[str, dict[str, Any]] = {
    **SELECTION,
    "percent": {"type": "int"},
    "bake": {},
    "check": text_list(),
    "check_every": {},
    "alarms": {"type": "list", "elements": "raw"},
    "tolerate": {"type": "int"},
}

HOLD: dict[str, dict[str, Any]] = {"accounts": text_list(), "regions": text_list(), "reason": {}}

STACK_SET: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "state": {"choices": ["present", "absent"], "default": "present"},
    "description": {},
    "template": {"type": "path"},
    "template_body": {},
    "template_url": {},
    "template_bucket": {},
    "parameters": {"type": "dict", "default": {}},
    "capabilities": text_list(choices=["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]),
    "tags": {"type": "dict"},
    "administration_role_arn": {"aliases": ["admin_role_arn", "administration_role", "admin_role"]},
    "execution_role_name": {"aliases": ["execution_role", "exec_role", "exec_role_name"]},
    "permission_model": {"choices": ["self_managed", "service_managed"]},
    "auto_deployment": {
        "type": "dict",
        "options": {
            "enabled": {"type": "bool", "required": True},
            "retain_stacks_on_account_removal": {"type": "bool", "default": False},
        },
    },
    "managed_execution": {"type": "bool"},
    **TARGET,
    "targets": {"type": "list", "elements": "dict", "options": NAMED_TARGET},
    "exclude_accounts": text_list(),
    "exclude_regions": text_list(),
    "failure_tolerance": {
        "type": "dict",
        "default": {},
        "options": {
            "fail_count": {"type": "int"},
            "fail_percentage": {"type": "int"},
            "parallel_count": {"type": "int"},
            "parallel_percentage": {"type": "int"},
        },
        "mutually_exclusive": [["fail_count", "fail_percentage"], ["parallel_count", "parallel_percentage"]],
    },
    "region_concurrency": {"choices": ["sequential", "parallel"]},
    "concurrency_mode": {"choices": ["strict", "soft"]},
    "purge_stacks": {"type": "bool", "default": True},
    "purge_instances": {"type": "bool", "default": False},
    "purge_overrides": {"type": "bool", "default": False},
    "max_deletes": {"type": "int"},
    "detach_stuck": {"type": "bool", "default": False},
    "resend_hidden": {"type": "bool", "default": False},
    "wait_timeout": {"type": "int", "default": 900},
    "waves": {"type": "list", "elements": "dict", "options": WAVE},
    "holds": {"type": "list", "elements": "dict", "options": HOLD, "aliases": ["hold"]},
    "protect": {"type": "bool", "default": False},
    "refuse": text_list(),
    "on_failure": {"choices": ["halt", "rollback"], "default": "halt"},
    "read_role": {},
    "allow": text_list(),
    "allow_replace": {"type": "bool", "default": False},
    "all_at_once": {"type": "bool", "default": False},
    "no_waves": {"type": "bool", "default": False},
}

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    **CONNECTION,
    **STACK_SET,
    "aws_config": {"type": "dict"},
    "stackfleet_path": {"type": "path"},
    "wait": {"type": "bool", "default": False},
}


class DiscreetModule(AnsibleModule):  # type: ignore[misc]
    """Never logs or echoes a parameter's value.

    Only the template says which parameters are NoEcho, and Ansible logs the arguments before anything has read it.
    `no_log` on them all would blank every value, such as `1`, wherever it occurs in the result.
    """

    def log(self, msg: str, log_args: dict[str, Any] | None = None) -> None:
        super().log(f"Invoked with name={self.params.get('name')} state={self.params.get('state')}")

    def exit_json(self, **result: Any) -> None:
        super().exit_json(invocation={"module_args": without_values(self.params)}, **result)

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(msg=msg, invocation={"module_args": without_values(self.params)}, **result)


def without_values(arguments: Any) -> Any:
    if isinstance(arguments, list):
        return [without_values(target) for target in arguments]
    if not isinstance(arguments, dict):
        return NOT_SHOWN
    shown = dict(arguments)
    for name, value in arguments.items():
        # A misspelt argument may hold parameters too, and aws_config a proxy's password.
        if value and (name in ("parameters", "parameter_overrides", "aws_config") or not is_argument(name)):
            shown[name] = dict.fromkeys(value, NOT_SHOWN) if isinstance(value, dict) else NOT_SHOWN
        elif value and name == "targets":
            shown[name] = without_values(value)
    return shown


def is_argument(name: str) -> bool:
    return any(name == known or name in spec.get("aliases", ()) for known, spec in ARGUMENT_SPEC.items())


def given(arguments: dict[str, Any], spec: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The arguments of `spec` that have a value, without their aliases."""
    return {name: arguments[name] for name in spec if arguments.get(name) is not None}


def parameter_text(module: AnsibleModule, key: str, value: Any) -> str | None:
    """The text that community.aws sends for a value, so that switching redeploys nothing. None keeps AWS's value."""
    if isinstance(value, dict):
        if value.get("use_previous_value"):
            return None
        if "value" not in value:
            module.fail_json(msg=f"parameter {key} is a dictionary, so it needs `value` or `use_previous_value: true`")
        value = value["value"]
    if value is None:
        module.warn(f"parameter {key} has no value, so the text None is sent. Write '' for an empty text.")
    elif isinstance(value, list):
        module.warn(f"parameter {key} is a list, so it is sent with brackets and quotes. Use the join(',') filter.")
    return str(value)


def parameter(module: AnsibleModule, key: str, value: Any) -> str | dict[str, Any] | None:
    if not isinstance(value, dict) or value.get("version") is None:
        return parameter_text(module, key, value)
    if value.get("use_previous_value") or value.get("value") is None:
        module.fail_json(msg=f"parameter {key} has a version, so it needs a `value`")
    if not re.fullmatch("[0-9]{1,18}", str(value["version"])):
        module.fail_json(msg=f"the version of parameter {key} must be a whole number")
    return {"value": parameter_text(module, key, value), "version": int(value["version"])}


def alarm(module: AnsibleModule, written: Any) -> dict[str, str]:
    fields = written if isinstance(written, dict) else {"name": written}
    if fields.get("name") is None or not fields.keys() <= {"name", "account", "region"}:
        module.fail_json(msg="an alarm is a name, or a dictionary of name, and of account and region if needed")
    return {key: str(value) for key, value in fields.items() if value is not None}


def tag_text(module: AnsibleModule, key: str, value: Any) -> str:
    """YAML has lost how a truth value was spelled, and a tag that matches no account would select none."""
    if not isinstance(value, (str, int)) or isinstance(value, bool):
        module.fail_json(msg=f"account_tags: the value of {key} is not text. Quote it, as the accounts' tag has it.")
    return str(value)


def task_arguments(module: AnsibleModule) -> dict[str, Any]:
    task = given(module.params, STACK_SET)
    for name, spec in [("targets", NAMED_TARGET), ("waves", WAVE), ("holds", HOLD)]:
        task[name] = [given(each, spec) for each in task.get(name, [])]
    for holder in (each for each in [task, *task["targets"], *task["waves"]] if "account_tags" in each):
        holder["account_tags"] = {key: tag_text(module, key, value) for key, value in holder["account_tags"].items()}
    for wave in (wave for wave in task["waves"] if "alarms" in wave):
        wave["alarms"] = [alarm(module, each) for each in wave["alarms"]]
    task["tags"] = {key: str(value) for key, value in task.get("tags", {}).items()}
    for holder, name in [(task, "parameters"), *((each, "parameter_overrides") for each in [task, *task["targets"]])]:
        holder[name] = {key: parameter(module, key, value) for key, value in holder.get(name, {}).items()}
    return task


def sdk_environment(module: AnsibleModule) -> dict[str, str]:
    """The settings of botocore's `aws_config` that decide where requests go, as the AWS SDK for Rust takes them."""
    config = dict(module.params["aws_config"] or {})
    environment = {}
    for scheme, address in (config.pop("proxies", None) or {}).items():
        environment[f"{scheme}_proxy"] = environment[f"{scheme}_proxy".upper()] = str(address)
    for name in ("use_fips_endpoint", "use_dualstack_endpoint"):
        if name in config:
            environment[f"AWS_{name.upper()}"] = str(bool(config.pop(name))).lower()
    if config:
        module.warn(f"aws_config: {', '.join(sorted(config))} has no effect, since this module does not use botocore.")
    return environment


def call_program(module: AnsibleModule, request: dict[str, Any]) -> dict[str, Any]:
    program = module.params["stackfleet_path"] or module.get_bin_path("stackfleet")
    if not program:
        module.fail_json(msg=f"The stackfleet program is not on PATH. {HOW_TO_INSTALL}")
    try:
        # Unlike module.run_command, this lets a program exit without reading its input, and still gives what it said.
        finished = subprocess.run(
            [program, "ansible"],
            input=json.dumps(request),
            env={**os.environ, **sdk_environment(module)},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        module.fail_json(msg=f"Cannot run {program}: {error.strerror}. {HOW_TO_INSTALL}")
    try:
        reply = json.loads(finished.stdout)
    except ValueError:
        reply = None
    if not isinstance(reply, dict) or reply.get("protocol") != PROTOCOL:
        module.fail_json(
            msg=f"{program} gave no answer that this collection can read (exit status {finished.returncode}). "
            "Check that it is stackfleet, and of the same release as the collection.",
            stderr=finished.stderr,
        )
    if os.environ.get("STACKFLEET_LOG"):
        reply["result"]["stderr"] = finished.stderr
    return dict(reply)


def main() -> None:
    module = DiscreetModule(
        argument_spec=ARGUMENT_SPEC,
        mutually_exclusive=[["template", "template_body", "template_url"]],
        supports_check_mode=True,
    )
    request = {
        "protocol": PROTOCOL,
        "check_mode": module.check_mode,
        "diff": module._diff,
        "connection": given(module.params, CONNECTION),
        "task": task_arguments(module),
    }
    reply = call_program(module, request)
    for warning in reply["warnings"]:
        module.warn(warning)
    if reply["failed"]:
        module.fail_json(**reply["result"])
    module.exit_json(**reply["result"])


if __name__ == "__main__":
    main()
