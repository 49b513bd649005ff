"""The API's descriptors, which setup.py compiles into the package."""

from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.internal import builder

POOL = descriptor_pool.DescriptorPool()
_FILES = descriptor_pb2.FileDescriptorSet.FromString(
    (resources.files("beliefnet") / "v1" / "api.binpb").read_bytes()
).file
for _file in _FILES:
    POOL.AddSerializedFile(_file.SerializeToString())


def define_messages(package: str, namespace: dict[str, Any]) -> None:
    """Defines a protobuf package's messages and enums in a module, as generated code does."""
    for file in _FILES:
        if file.package == package:
            descriptor = POOL.FindFileByName(file.name)
            builder.BuildTopDescriptorsAndMessages(descriptor, namespace["__name__"], namespace)
