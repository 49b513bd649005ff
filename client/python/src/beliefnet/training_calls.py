"""Client's calls to TrainingService."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from beliefnet import v1
from beliefnet.column_matching import match_columns
from beliefnet.connection import Connection, cut_bytes, model_name
from beliefnet.model_calls import Fields, ModelCalls
from beliefnet.rows import RowsLike
from beliefnet.training_stream import RECONNECT_SECONDS, TrainingStream, TrainingSummary


@dataclass(frozen=True)
class Statistics:
    """All that a step needs to know about some rows, under one state of a model."""

    rows: int
    data: bytes = field(repr=False)

    def chunks(self) -> Iterator[v1.StatisticsChunk]:
        return (v1.StatisticsChunk(data=data, last=last) for data, last in cut_bytes(self.data))


class TrainingCalls(ModelCalls):
    _connection: Connection

    def open_training_stream(
        self,
        model: str,
        *,
        source: str | None = None,
        first_offset: int = 0,
        reconnect_seconds: float = RECONNECT_SECONDS,
        on_acknowledged: Callable[[v1.TrainResponse, int], None] | None = None,
    ) -> TrainingStream:
        """Opens a stream on which each row counts once.

        Args:
            source: Names where the rows come from. The model stores the offset of the source's
                last row and skips rows up to it, so a program that restarts may send everything
                again, or continue from `next_offset`. A newer stream on the same source ends this
                one with ABORTED. Without a source, rows count once across reconnections only.
            first_offset: The offset of the first row. Later rows count up from it.
            reconnect_seconds: How long to keep reconnecting before the stream fails.
            on_acknowledged: Called in order, on the stream's own thread, with each
                acknowledgement and the number of rows before its batch. It must not call the
                stream.
        """
        return TrainingStream(
            self._connection,
            model,
            source,
            first_offset,
            reconnect_seconds,
            on_acknowledged,
            lambda rows: match_columns(self, model, rows, ignore_pin=True),
        )

    def train(
        self, model: str, rows: RowsLike, *, schedule: v1.Schedule | Fields | None = None
    ) -> TrainingSummary:
        """One pass over the rows. When it returns they are durable, and the model has built."""
        self.get_offsets(model)  # A wrong address fails now, and not after minutes of retries.
        with self.open_training_stream(model) as stream:
            stream.send(rows, schedule=schedule)
            return stream.finish()

    def update(
        self, model: str, *, schedule: v1.Schedule | Fields | None = None, full_batch: bool = False
    ) -> v1.UpdateResponse:
        """Takes one step with the rows gathered under manual updates, and ends warm-up."""
        request = v1.UpdateRequest(
            model=model_name(model), schedule=schedule, full_batch=full_batch
        )
        response: v1.UpdateResponse = self._connection.call("Update", request)
        return response

    def get_offsets(self, model: str) -> dict[str, int]:
        """The offset of the last durable row of each source."""
        request = v1.GetOffsetsRequest(model=model_name(model))
        return dict(self._connection.call("GetOffsets", request).offsets)

    def next_offset(self, model: str, source: str) -> int:
        """The offset after the last row that the model has from `source`; 0 if it has none."""
        return self.get_offsets(model).get(source, -1) + 1

    def compute_statistics(
        self,
        model: str,
        version: int,
        batches: Iterable[RowsLike] = (),
        *,
        first_row: int = 0,
        add: Iterable[Statistics] = (),
    ) -> Statistics:
        """The statistics of some batches plus those in `add`. It changes nothing.

        `first_row` is the place of the first row among all the rows of the step.
        """

        def requests() -> Iterator[v1.ComputeStatisticsRequest]:
            yield v1.ComputeStatisticsRequest(model=model_name(model), version=version)
            for statistics in add:
                yield from (v1.ComputeStatisticsRequest(statistics=c) for c in statistics.chunks())
            place = first_row
            for batch in batches:
                rows = match_columns(self, model, batch, ignore_pin=True)
                for begin, end in rows.cuts():
                    request = v1.ComputeStatisticsRequest(first_row=place + begin)
                    rows.write(begin, end, request.rows)
                    yield request
                place += len(rows)

        replies = list(self._connection.stream("ComputeStatistics", requests(), deadline=False))
        return Statistics(replies[-1].rows, b"".join(reply.statistics.data for reply in replies))

    def apply_statistics(
        self,
        model: str,
        statistics: Statistics,
        *,
        schedule: v1.Schedule | Fields | None = None,
        full_batch: bool = False,
    ) -> v1.ApplyStatisticsResponse:
        """Takes one step. Stale statistics, which include those applied already, are ABORTED."""
        requests = (
            v1.ApplyStatisticsRequest(
                model=model_name(model), schedule=schedule, full_batch=full_batch, statistics=chunk
            )
            for chunk in statistics.chunks()
        )
        response: v1.ApplyStatisticsResponse
        (response,) = self._connection.stream("ApplyStatistics", requests)
        return response
