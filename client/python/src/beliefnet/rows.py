"""Turns texts, token lists and matrices into messages of bounded size."""

from __future__ import annotations

import copy
import itertools
import numbers
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from beliefnet import v1
from beliefnet.connection import PART_BYTES
from beliefnet.messages import make_message

if TYPE_CHECKING:
    from scipy import sparse

Unlisted = Literal["absent", "unobserved"]
Indices: TypeAlias = NDArray[np.int64]

_MAX_PIECE_ROWS = 1 << 16
# What a row or a token costs in a message besides its own characters.
_OVERHEAD_BYTES = 4


class _Form(Protocol):
    """Rows in one of the forms that the API takes."""

    # Roughly the bytes of each row in a message.
    sizes: Indices

    def write(self, indices: Indices, message: v1.Rows) -> None: ...


class Rows:
    """A batch of rows. Every call that takes one also takes its `data` alone.

    Args:
        data: Strings of raw text; or token lists, or mappings from token to count; or a SciPy or
            NumPy matrix with a column for each feature. With None, `evidence` makes the rows.
        ids: A name for each row, which results repeat.
        evidence: For each row, a `v1.Evidence` or a dict of its fields: the named nodes that are
            "present", "absent" and "unobserved".
        unlisted: What is meant by a feature that a row does not list. With "unobserved", a zero in
            a dense matrix still means absent, and NaN means unobserved.
    """

    def __init__(
        self,
        data: RowData | None = None,
        *,
        ids: Iterable[str] | None = None,
        evidence: Iterable[v1.Evidence | Mapping[str, Sequence[str]]] | None = None,
        unlisted: Unlisted = "absent",
    ) -> None:
        if unlisted not in ("absent", "unobserved"):
            raise ValueError(f'unlisted is {unlisted!r} but must be "absent" or "unobserved"')
        self.unlisted = unlisted
        forms = {"rows": _form_of(data, unlisted)} if data is not None else {}
        if evidence is not None:
            forms["evidence entries"] = _Evidence(evidence)
        if not forms:
            raise TypeError("rows need data or evidence")
        if ids is not None:
            forms["ids"] = _Ids(_listed(ids))
        if len({len(form.sizes) for form in forms.values()}) > 1:
            counts = " but ".join(f"{len(form.sizes)} {what}" for what, form in forms.items())
            raise ValueError(f"there are {counts}")
        self._set_forms(list(forms.values()))
        self._order: Indices = np.arange(len(self._sizes), dtype=np.int64)

    def __len__(self) -> int:
        return len(self._order)

    @property
    def matrix(self) -> sparse.csr_matrix | None:
        """The data, in its first order, if it is a matrix."""
        return self._forms[0].matrix if isinstance(self._forms[0], _Matrix) else None

    @property
    def column_names(self) -> list[str] | None:
        """The matrix's, if it came as a DataFrame whose columns are named by strings."""
        return self._forms[0].column_names if isinstance(self._forms[0], _Matrix) else None

    @property
    def is_dense(self) -> bool:
        """Whether the data came as an array, a DataFrame or lists of numbers."""
        return isinstance(self._forms[0], _Matrix) and self._forms[0].is_dense

    @property
    def has_words(self) -> bool:
        return isinstance(self._forms[0], _Texts | _Tokens) and len(self) > 0

    def take(self, indices: Indices) -> Rows:
        """The rows at `indices`, without a copy of their data."""
        taken = copy.copy(self)
        taken._order = self._order[indices]
        return taken

    def with_feature_ids(self, ids: Sequence[int], features: int) -> Rows:
        """The rows of a matrix, with column i moved to `ids[i]` among `features` columns."""
        matrix = self.matrix
        assert matrix is not None
        entries = matrix.data, np.asarray(ids)[matrix.indices], matrix.indptr
        return self._with_data(type(matrix)(entries, shape=(matrix.shape[0], features)))

    def as_tokens(self) -> Rows:
        """The rows of a matrix with named columns, as counts of those names."""
        matrix = self.matrix
        assert matrix is not None
        names = np.array(self.column_names, dtype=object)[matrix.indices].tolist()
        entries = list(zip(names, matrix.data.astype(float).tolist(), strict=True))
        return self._with_data([dict(entries[a:b]) for a, b in itertools.pairwise(matrix.indptr)])

    def write(self, begin: int, end: int, message: v1.Rows) -> None:
        """Fills the rows of a request in place: protobuf copies a message that it is given."""
        message.unlisted = v1.Unlisted.Value(f"UNLISTED_{self.unlisted.upper()}")
        for form in self._forms:
            form.write(self._order[begin:end], message)

    def cuts(self, max_rows: int = _MAX_PIECE_ROWS) -> Iterator[tuple[int, int]]:
        """Yields the bounds of each message, of which there is at least one. No row is cut."""
        ends = np.cumsum(self._sizes[self._order])
        begin = 0
        while True:
            limit = (ends[begin - 1] if begin else 0) + PART_BYTES
            fitting = int(np.searchsorted(ends, limit, side="right"))
            end = min(max(fitting, begin + 1), begin + max_rows, len(self))
            yield begin, end
            if end == len(self):
                return
            begin = end

    def _set_forms(self, forms: list[_Form]) -> None:
        self._forms = forms
        self._sizes: Indices = np.sum([form.sizes for form in forms], axis=0)

    def _with_data(self, data: RowData) -> Rows:
        changed = copy.copy(self)
        changed._set_forms([_form_of(data, self.unlisted), *self._forms[1:]])
        return changed


# SciPy's matrices, for which there is no static type, are iterable too.
RowData: TypeAlias = Iterable[Any]
RowsLike: TypeAlias = Rows | RowData


def as_rows(data: RowsLike) -> Rows:
    return data if isinstance(data, Rows) else Rows(data)


def _listed(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str | bytes | Mapping):
        raise TypeError(f"expected a list of rows but got one {type(items).__name__}; put it in []")
    return items.tolist() if hasattr(items, "tolist") else list(items)


def _form_of(data: RowData, unlisted: Unlisted) -> _Form:
    if hasattr(data, "tocsr") or getattr(data, "ndim", 1) != 1:
        return _Matrix(data, unlisted)
    rows = _listed(data)
    if rows and isinstance(rows[0], str):
        return _Texts(rows)
    _check_types(
        rows, lambda kind: issubclass(kind, Collection) and not issubclass(kind, str | bytes)
    )
    first_entry = next((entry for row in rows for entry in row), None)
    if not isinstance(first_entry, numbers.Number | np.bool_):
        return _Tokens(rows)
    if len({len(row) for row in rows}) > 1 or isinstance(rows[0], Mapping):
        raise ValueError("rows of numbers must be those of a matrix; tokens must be strings")
    return _Matrix(rows, unlisted)


def _check_types(rows: list[Any], fits: Callable[[type], bool]) -> None:
    if all(map(fits, set(map(type, rows)))):
        return
    index = next(index for index, row in enumerate(rows) if not fits(type(row)))
    raise TypeError(
        f"row {index} is of type {type(rows[index]).__name__}, but the rows must all be strings, "
        "all be collections of tokens, or form a matrix"
    )


def _string_sizes(strings: list[Any]) -> Indices:
    _check_types(strings, lambda kind: issubclass(kind, str))
    return np.fromiter(map(len, strings), np.int64, len(strings)) + _OVERHEAD_BYTES


def _picked(items: list[Any], indices: Indices) -> list[Any]:
    return [items[index] for index in indices.tolist()]


class _Texts:
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self.sizes = _string_sizes(texts)

    def write(self, indices: Indices, message: v1.Rows) -> None:
        message.text.rows.extend(_picked(self._texts, indices))


class _Ids:
    def __init__(self, ids: list[Any]) -> None:
        self._ids = [str(name) for name in ids]
        self.sizes = _string_sizes(self._ids)

    def write(self, indices: Indices, message: v1.Rows) -> None:
        message.ids.extend(_picked(self._ids, indices))


class _Tokens:
    def __init__(self, rows: list[Collection[str]]) -> None:
        self._rows = rows
        sizes: list[int] = []
        try:
            for row in rows:
                sizes.append(len("".join(row)) + _OVERHEAD_BYTES * (len(row) + 1))
        except TypeError:
            raise TypeError(f"row {len(sizes)} has a token that is not a string") from None
        self.sizes = np.array(sizes, dtype=np.int64)

    def write(self, indices: Indices, message: v1.Rows) -> None:
        add = message.tokens.rows.add
        for row in _picked(self._rows, indices):
            if type(row) is list:
                add(tokens=row)
            elif isinstance(row, Mapping):
                add(tokens=row.keys(), counts=row.values())
            else:
                # The order of a set changes from run to run, and ids follow the order of arrival.
                add(tokens=sorted(row) if isinstance(row, set | frozenset) else list(row))


class _Evidence:
    def __init__(self, evidence: Iterable[Any]) -> None:
        self._cases = [_as_evidence(case) for case in _listed(evidence)]
        sizes = [case.ByteSize() + _OVERHEAD_BYTES for case in self._cases]
        self.sizes = np.array(sizes, dtype=np.int64)

    def write(self, indices: Indices, message: v1.Rows) -> None:
        message.evidence.extend(_picked(self._cases, indices))


def _as_evidence(case: Any) -> v1.Evidence:
    return case if isinstance(case, v1.Evidence) else make_message(v1.Evidence, case)


class _Matrix:
    def __init__(self, data: Any, unlisted: Unlisted) -> None:
        from scipy import sparse  # It doubles the time of `import beliefnet`.

        self.column_names = _column_names(data)
        self.is_dense = not sparse.issparse(data)
        if self.is_dense:
            data = np.asarray(data)
            if data.dtype == object and not any(isinstance(cell, str) for cell in data.flat):
                data = data.astype(np.float32)  # As from a table whose columns differ in type.
        if data.ndim != 2 or data.dtype.kind not in "biuf":
            raise TypeError(
                f"a matrix has two dimensions of numbers, not {data.ndim} of {data.dtype}; "
                "for text, pass one column as a list or a Series"
            )
        if data.dtype == "f2":
            data = data.astype(np.float32)
        if self.is_dense and unlisted == "unobserved":
            # Only a stored zero means absent.
            observed = ~np.isnan(data)
            self.matrix = sparse.csr_matrix((data[observed], observed.nonzero()), data.shape)
        else:
            self.matrix = sparse.csr_matrix(data)
        self.sizes = np.diff(self.matrix.indptr).astype(np.int64) * 8 + _OVERHEAD_BYTES

    def write(self, indices: Indices, message: v1.Rows) -> None:
        piece = self.matrix[indices]
        fields = {
            v1.SparseRows.ROW_STARTS_FIELD_NUMBER: piece.indptr.astype("<u4"),
            v1.SparseRows.FEATURE_IDS_FIELD_NUMBER: piece.indices.astype("<u4"),
        }
        if not np.all(piece.data == 1):
            fields[v1.SparseRows.COUNTS_FIELD_NUMBER] = piece.data.astype("<f4")
        # A packed field of fixed-width numbers is a tag, a length and the array's own bytes.
        for number, array in fields.items():
            header = _varint(number << 3 | 2) + _varint(array.nbytes)
            message.sparse.MergeFromString(header + array.tobytes())


def _column_names(table: Any) -> list[str] | None:
    """Labels that are all numbers, as pandas gives by default, are no names."""
    labels = list(getattr(table, "columns", ()))
    if not any(isinstance(label, str) for label in labels):
        return None
    names = [str(label) for label in labels]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are named {name!r}")
    return names


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
