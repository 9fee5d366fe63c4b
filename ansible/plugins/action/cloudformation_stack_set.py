"""Runs the module with the `module_defaults` that a playbook wrote for community.aws.

Ansible lets no collection join another's action group, so it would silently leave them out, and with them the
credentials and the region.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase

AWS_GROUPS = ("group/ansible.builtin.aws", "group/amazon.aws.aws", "group/community.aws.aws")
ORIGINAL_MODULE = "community.aws.cloudformation_stack_set"


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = {**self._inherited_defaults(task_vars or {}), **self._task.args}
        wrap_async = self._task.async_val and not self._connection.has_native_async
        result.update(self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=wrap_async))
        if not wrap_async:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _inherited_defaults(self, task_vars: Mapping[str, Any]) -> dict[str, Any]:
        # As in Ansible itself, an inner block's entry replaces an outer one whole, and a module's beats a group's.
        entries = {name: entry for level in self._task.module_defaults or [] for name, entry in level.items()}
        names = [name for name in entries if name in AWS_GROUPS] + [ORIGINAL_MODULE]
        defaults: dict[str, Any] = {}
        for entry in (entries.get(name) or {} for name in names):
            defaults.update(entry if isinstance(entry, Mapping) else self._templar.template(entry))
        used = self._templar.template({key: value for key, value in defaults.items() if key not in self._task.args})
        # Before ansible-core 2.19, `omit` is a placeholder that templating leaves in place.
        return {key: value for key, value in used.items() if "omit" not in task_vars or value != task_vars["omit"]}
