"""Compiles the API into the package: descriptors for run time, and stubs for type checkers.

Unlike generated modules, descriptors load in any protobuf, whichever protoc wrote them.
"""

import importlib.util
import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

API = sorted(str(path) for path in Path("proto/beliefnet/v1").glob("*.proto"))


def protoc(*arguments: str) -> None:
    """Runs the protoc of grpcio-tools, or in a build without isolation the one on the path."""
    bundled = importlib.util.find_spec("grpc_tools") is not None
    command = [sys.executable, "-m", "grpc_tools.protoc"] if bundled else ["protoc"]
    subprocess.run([*command, "-Iproto", "-I.", *arguments], check=True)


class BuildWithApi(build_py):
    def run(self) -> None:
        super().run()
        root = Path("src" if self.editable_mode else self.build_lib)
        package = root / "beliefnet/v1"
        protoc(f"-o{package}/api.binpb", "--include_imports", *API, "packed.proto")
        protoc(f"--pyi_out={root}", *API)
        imports = [f"from .{Path(proto).stem}_pb2 import *\n" for proto in API]
        (package / "__init__.pyi").write_text("".join(imports))


setup(cmdclass={"build_py": BuildWithApi})
