"""The steps of action.yml: `install` and `plan`. It needs only Python's standard library."""

import hashlib
import io
import itertools
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tarfile
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 60
COMMENTS_PER_PAGE = 100
HAS_CHANGES = 2


def append(variable: str, text: str) -> None:
    """To one of the files through which a step speaks to its runner."""
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(f"{text}\n")


def download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())
    except OSError as error:
        sys.exit(f"error: cannot download {url}: {error}\n  hint: check `version`, or give `download-url`")


def install() -> None:
    version = os.environ["INPUT_VERSION"].strip().removeprefix("v")
    if not re.fullmatch(r"\d+\.\d+\.\d+[\w.-]*", version):
        sys.exit(f"error: {version!r} is not a version\n  hint: set `version` to one such as 0.1.0")
    releases = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['ACTION_REPOSITORY']}/releases/download/v{version}"
    folder = (os.environ.get("INPUT_DOWNLOAD_URL") or releases).rstrip("/")
    processor = "arm64" if platform.machine() in ("aarch64", "arm64") else "amd64"
    name = f"stackfleet_{version}_{sys.platform}_{processor}"
    archive = download(f"{folder}/{name}.tar.gz")
    listed = download(f"{folder}/SHA256SUMS").decode().splitlines()
    if f"{hashlib.sha256(archive).hexdigest()}  {name}.tar.gz" not in listed:
        sys.exit(f"error: {name}.tar.gz does not match the release's SHA256SUMS, so it was not installed")
    program = Path(os.environ["RUNNER_TEMP"], name, "stackfleet")
    program.parent.mkdir(exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        contents = files.extractfile(f"{name}/stackfleet") or sys.exit(f"error: {name}.tar.gz holds no program")
        program.write_bytes(contents.read())
    program.chmod(0o755)
    append("GITHUB_PATH", str(program.parent))


def call_github(method: str, path: str, body: object = None) -> Any:
    request = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}{path}",
        data=None if body is None else json.dumps(body).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['INPUT_TOKEN']}")
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        return json.load(reply)


def own_login() -> str:
    """Empty for a workflow's or an app's token, which may not ask."""
    try:
        return str(call_github("GET", "/user")["login"])
    except urllib.error.HTTPError:
        return ""


def keep_comment(pull_request: int, marker: str, text: str) -> None:
    """Anyone can write the marker into a comment, so its author counts too."""
    issues, login, body = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues", own_login(), f"{marker}\n{text}"
    for page in itertools.count(1):
        comments = call_github("GET", f"{issues}/{pull_request}/comments?per_page={COMMENTS_PER_PAGE}&page={page}")
        for comment in comments:
            author = comment["user"] or {}
            is_ours = author.get("login") == login if login else author.get("type") == "Bot"
            if is_ours and comment["body"].startswith(marker):
                call_github("PATCH", f"{issues}/comments/{comment['id']}", {"body": body})
                return
        if len(comments) < COMMENTS_PER_PAGE:
            break
    call_github("POST", f"{issues}/{pull_request}/comments", {"body": body})


def plan() -> None:
    folder, arguments = os.environ["INPUT_WORKING_DIRECTORY"], shlex.split(os.environ["INPUT_ARGUMENTS"])
    command = ["stackfleet", "plan", "--format", "markdown", "--detailed-exitcode", "--fail-on-refusal", *arguments]
    # A manifest can read the environment, and a pull request can change the manifest.
    environment = {name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"}
    result = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, encoding="utf-8")
    log = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    # An earlier plan must not stand as if it were this commit's.
    text = result.stdout or f"**stackfleet could not plan this commit.** See [the log]({log})."
    append("GITHUB_STEP_SUMMARY", text)
    append("GITHUB_OUTPUT", f"changes={str(result.returncode == HAS_CHANGES).lower()}")

    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" in event:
        which = hashlib.sha256(json.dumps([os.path.normpath(folder), arguments]).encode()).hexdigest()[:16]
        try:
            keep_comment(event["pull_request"]["number"], f"<!-- stackfleet plan {which} -->", text)
        except OSError as error:
            # A fork's pull request has a token that cannot write.
            print(f"::warning::The plan is only in the job's summary ({error}). Grant `pull-requests: write`.")
    sys.exit(0 if result.returncode in (0, HAS_CHANGES) else 1)


if __name__ == "__main__":
    try:
        {"install": install, "plan": plan}[sys.argv[1]]()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}\n  hint: check the action's inputs")
