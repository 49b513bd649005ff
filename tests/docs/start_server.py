"""Stands for beliefnet-server in a snippet: starts the real one, and returns when it is ready."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from server_process import await_event, eventually


def main(flags: list[str]) -> None:
    program = os.environ["BELIEFNET_SERVER_PROGRAM"]
    if {"--help", "--version", "--check-health"} & set(flags):
        os.execv(program, [program, *flags])
    given = re.search(r"--listen[ =](\S+)", " ".join(flags))
    address = given[1] if given else os.environ["DEFAULT_ADDRESS"]
    state = Path(os.environ["SERVERS_FOLDER"]) / re.sub(r"\W", "", address.rpartition(":")[2])
    if state.exists():
        previous = int(state.read_text())
        os.kill(previous, signal.SIGTERM)
        eventually(lambda: not Path(f"/proc/{previous}/exe").exists(), "the last server to stop")
        state.unlink()
    log = state.with_suffix(".log")
    with log.open("w") as out:
        command = [program, *flags, *([] if given else ["--listen", address])]
        server = subprocess.Popen(command, stdout=out, stderr=out)
    await_event(server, log, "ready")
    state.write_text(str(server.pid))


if __name__ == "__main__":
    main(sys.argv[1:])
