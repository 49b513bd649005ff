"""Reads the snippets of a page of the manual.

A page runs from top to bottom in a folder of its own, which holds the files of sample_files.py,
with a server at 127.0.0.1:50051. Every port is swapped for a free one.

  sh      runs under `bash -e`. A `beliefnet-server` line starts one in the background, in place of
          any that has its port.
  python  runs in the page's one namespace.
  cpp     is a whole program, built against the installed beliefnet::client and run.
  text    is output or a synopsis, and is not run.

A comment on the line before a block changes that:

  <!-- file: NAME -->       writes the block to that file.
  <!-- fails -->            expects the block to fail.
  <!-- not run: REASON -->  leaves it out.
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

_BLOCK = re.compile(
    r"^(?: *<!-- (?P<mark>file|fails|not run)(?:: (?P<detail>[^\n]+?))? -->\n\n?)?"
    r" *```(?P<language>[^\n]*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Snippet:
    place: str
    language: str
    code: str
    file: str | None
    fails: bool


def read_snippets(page: Path) -> list[Snippet]:
    """The blocks to run or write. A block that the rules do not cover is an error."""
    text = page.read_text()
    snippets = []
    for block in _BLOCK.finditer(text):
        place = f"{page.name}:{text[: block.start('code')].count(chr(10))}"
        mark, language = block["mark"], block["language"]
        if mark in ("file", "not run") and not block["detail"]:
            raise ValueError(f"{place}: '{mark}' needs a colon and more")
        if mark == "not run" or (language == "text" and mark != "file"):
            continue
        if mark != "file" and language not in ("sh", "python", "cpp"):
            raise ValueError(f"{place}: a block of {language!r} needs 'file' or 'not run'")
        file = block["detail"] if mark == "file" else None
        code = textwrap.dedent(block["code"])
        snippets.append(Snippet(place, language, code, file, mark == "fails"))
    return snippets
