"""How failures of the server reach the caller."""

from __future__ import annotations

import re

import grpc

from beliefnet import v1

_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}


class BeliefnetError(Exception):
    """A call failed. `code` names the gRPC status, as in "NOT_FOUND"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class RowError(BeliefnetError, ValueError):
    """The server refused a row. `row` counts from 0."""

    def __init__(self, code: str, message: str, row: int) -> None:
        super().__init__(code, _numbered(message, row))
        self.args = (code, message, row)  # What a pickle passes back to the constructor.
        self.row = row

    def for_row(self, row: int) -> RowError:
        return RowError(self.code, self.message, row)


def row_error(status: v1.RowStatus, row: int) -> RowError:
    return RowError(_NAMES[status.code], status.message, row)


def renumber(status: v1.RowStatus, row: int) -> None:
    """Makes a status name its row by the caller's count; the server counts within one message."""
    status.message = _numbered(status.message, row)


def _numbered(message: str, row: int) -> str:
    """A message that names the row by the caller's id stays as it is."""
    return re.sub(r"^(row \d+: |(?!row ))", f"row {row}: ", message, count=1)
