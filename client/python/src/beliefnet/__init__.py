"""The Python client of beliefnet, which learns the hidden causes behind sparse rows.

`BeliefNetwork` is a scikit-learn estimator. `Client` makes every call of the API, whose messages
are in `beliefnet.v1`. `beliefnet.kafka` and `beliefnet.spark` connect a model to a pipeline.
"""

from typing import TYPE_CHECKING

from beliefnet import v1
from beliefnet.client import Client
from beliefnet.errors import BeliefnetError, RowError
from beliefnet.local_server import LocalServer
from beliefnet.rows import Rows
from beliefnet.training_calls import Statistics
from beliefnet.training_stream import TrainingStream, TrainingSummary

if TYPE_CHECKING:
    from beliefnet.estimator import BeliefNetwork
else:

    def __getattr__(name: str) -> type:
        # scikit-learn takes a second to import, which only the estimator's users should pay.
        if name != "BeliefNetwork":
            raise AttributeError(f"module 'beliefnet' has no attribute {name!r}")
        from beliefnet.estimator import BeliefNetwork

        return BeliefNetwork


__all__ = [
    "BeliefNetwork",
    "BeliefnetError",
    "Client",
    "LocalServer",
    "RowError",
    "Rows",
    "Statistics",
    "TrainingStream",
    "TrainingSummary",
    "v1",
]
