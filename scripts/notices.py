"""The licence texts of the crates that the released programs link, as one file to ship beside them."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

NOTICE_NAMES = ("licen", "copying", "copyright", "notice", "unlicense")
RULE = "=" * 80


def linked_crates(root: Path, programs: list[str]) -> list[dict[str, Any]]:
    """Cargo's description of each crate from a registry that these packages need outside their builds and tests."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]
    metadata = json.loads(subprocess.check_output(command, cwd=root))
    needs = {
        node["id"]: [it["pkg"] for it in node["deps"] if any(use["kind"] is None for use in it["dep_kinds"])]
        for node in metadata["resolve"]["nodes"]
    }
    waiting = [package["id"] for package in metadata["packages"] if package["name"] in programs]
    linked: set[str] = set()
    while waiting:
        if (crate := waiting.pop()) not in linked:
            linked.add(crate)
            waiting += needs[crate]
    return [package for package in metadata["packages"] if package["id"] in linked and package["source"]]


def texts_of(crate: dict[str, Any]) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and path.name.lower().startswith(NOTICE_NAMES)]
    texts = [path.read_text(encoding="utf-8", errors="replace").strip() for path in files]
    return texts or [f"The package holds no licence text. See {crate['repository']}"]


def third_party_notices(root: Path, programs: list[str]) -> str:
    """Each text stands once, below the crates that share it."""
    crates_by_text: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates(root, programs):
        for text in texts_of(crate):
            crates_by_text[text].append(f"{crate['name']} {crate['version']} ({crate['license']})")
    sections = ["\n".join([RULE, *crates, RULE, "", text, ""]) for text, crates in crates_by_text.items()]
    return "\n".join(["stackfleet's programs are built from these crates, under these terms.\n", *sections])
