"""Matches a matrix's columns to a model's features, since the server sees only their numbers."""

from beliefnet import v1
from beliefnet.model_calls import ModelCalls, serving
from beliefnet.rows import Rows, RowsLike, as_rows


def match_columns(
    calls: ModelCalls, model: str, data: RowsLike, *, ignore_pin: bool = False
) -> Rows:
    """Sends named columns to the features of those names, and checks the width of other ones.

    A sparse matrix passes at any width: it lists ids, and readers of files make it only as wide
    as the highest one. Nothing is kept between calls, since anyone may replace the model.
    """
    rows = as_rows(data)
    if rows.matrix is None or not rows.is_dense:
        return rows
    state = calls.get_model(model)
    if rows.column_names is None:
        width, count = rows.matrix.shape[1], serving(state, ignore_pin=ignore_pin).feature_count
        if count == 0:
            raise ValueError(
                "columns without names need a model with features: create it with features.count "
                "or features.names"
            )
        if width != count:
            raise ValueError(
                f"a dense matrix has a column for each feature, but this has {width} and the model "
                f"has {count} features; send lists of feature ids as a SciPy sparse matrix, or as "
                "lists of the features' names, which are strings"
            )
        return rows
    if state.open_vocabulary:
        return rows.as_tokens()
    features = feature_names(calls, model, ignore_pin=ignore_pin)
    if features == rows.column_names:
        return rows
    ids = {name: index for index, name in enumerate(features)}
    if unknown := [name for name in rows.column_names if name not in ids]:
        raise ValueError(
            f"the model has no feature for the column {_first_of(unknown)}; to go by position, "
            "pass an array"
        )
    # A forgotten column must not pass for a feature that never occurs.
    if len(rows.column_names) < len(features) and rows.unlisted == "absent":
        columns = set(rows.column_names)
        raise ValueError(
            "there is no column for the model's feature "
            f"{_first_of([name for name in features if name not in columns])}; add it, or pass "
            'Rows(table, unlisted="unobserved")'
        )
    return rows.with_feature_ids([ids[name] for name in rows.column_names], len(features))


def feature_names(calls: ModelCalls, model: str, *, ignore_pin: bool) -> list[str]:
    nodes = calls.export_graph(model, nodes_only=True, ignore_pin=ignore_pin).nodes
    return [node.name for node in nodes if node.role == v1.ROLE_OBSERVED]


def _first_of(names: list[str]) -> str:
    return repr(names[0]) + (f" and {len(names) - 1} more" if len(names) > 1 else "")
