"""Every snippet in the README and the manual runs. pages.py has the rules."""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pages import read_snippets
from server_process import REPOSITORY

PAGES = [*REPOSITORY.glob("README.md"), *sorted(REPOSITORY.glob("docs/*.md"))]
# Debian lacks these, so the pages that use them run from tests/pipelines/run.sh.
ABSENT = [
    *(name for name in ["grpcurl"] if shutil.which(name) is None),
    *(name for name in ["pyspark"] if importlib.util.find_spec(name) is None),
]


def run_page(page: Path, folder: Path) -> int:
    (folder / "work").mkdir()
    (folder / "tools").mkdir()
    path = os.pathsep.join([str(REPOSITORY / "tests/support"), os.environ.get("PYTHONPATH", "")])
    process = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("run_page.py"), page, folder / "tools"],
        cwd=folder / "work",
        env={**os.environ, "PYTHONPATH": path, "SPARK_LOCAL_IP": "127.0.0.1"},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return process.wait(timeout=900)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", list(filter(read_snippets, PAGES)), ids=lambda page: page.name)
def test_page(page: Path, tmp_path: Path) -> None:
    snippets = read_snippets(page)
    missing = [name for name in ABSENT if any(name in snippet.code for snippet in snippets)]
    if missing and "BELIEFNET_SKIP_NOTHING" not in os.environ:
        pytest.skip(f"{page.name} needs {missing[0]}: tests/pipelines/run.sh runs it")
    assert run_page(page, tmp_path) == 0


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nbeliefnet topics missing.model\ntrue\n```",
        "```sh\nbeliefnet-server --no-such-flag\n```",
        "```python\nundefined\n```",
        "<!-- fails -->\n```sh\ntrue\n```",
        "```yaml\nunmarked: true\n```",
    ],
)
def test_a_broken_snippet_fails_its_page(text: str, tmp_path: Path) -> None:
    (tmp_path / "page.md").write_text(text)
    assert run_page(tmp_path / "page.md", tmp_path) != 0
