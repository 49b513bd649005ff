"""Builds messages from dicts of their fields."""

from collections.abc import Mapping
from typing import Any


def make_message(kind: Any, fields: Mapping[str, Any]) -> Any:
    """As `kind(**fields)`, but at any depth one item may stand for a list of it.

    protobuf would take a lone string for a list of letters.
    """
    return kind(**_with_lists(kind.DESCRIPTOR, fields))


def _with_lists(descriptor: Any, fields: Any) -> Any:
    if not isinstance(fields, Mapping):
        return fields
    known = descriptor.fields_by_name
    return {k: _field_value(known[k], v) if k in known else v for k, v in fields.items()}


def _field_value(field: Any, value: Any) -> Any:
    inner = field.message_type
    # Unlike `label` and `is_repeated`, this tells a list in every version of protobuf.
    is_list = field.default_value == []
    if value is None or (inner is not None and inner.GetOptions().map_entry):
        return value
    if not is_list:
        return value if inner is None else _with_lists(inner, value)
    items = [value] if isinstance(value, str | Mapping) else value
    return items if inner is None else [_with_lists(inner, item) for item in items]
