"""A training stream that outlives its connection."""

from __future__ import annotations

import dataclasses
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from beliefnet import v1
from beliefnet.connection import Call, Connection, model_name
from beliefnet.errors import BeliefnetError, RowError, row_error
from beliefnet.model_calls import Fields
from beliefnet.rows import Rows, RowsLike, as_rows

RECONNECT_SECONDS = 120.0
# The codes with which gRPC reports a server that died, or that stopped in mid-call.
LOST_CONNECTION = frozenset({"UNAVAILABLE", "CANCELLED", "UNKNOWN"})

# At most this many messages, of about 2 MiB at most, are unacknowledged.
_WINDOW = 16
_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 0.5


def automatic_source() -> str:
    """A new name of the kind that the server forgets in time."""
    return f"auto/{secrets.token_hex(12)}"


@dataclasses.dataclass
class TrainingSummary:
    """The sum of the acknowledgements so far."""

    # Includes every acknowledged batch: pass it as a query's `min_version`.
    version: int = 0
    accepted_rows: int = 0
    # Rows that the model had already, from an earlier run or from before a reconnection.
    skipped_rows: int = 0
    rejected_rows: int = 0
    unknown_tokens: int = 0
    reconnections: int = 0
    warming_up: bool = False
    first_rejection: RowError | None = None

    def add(self, response: v1.TrainResponse, first_row: int) -> None:
        self.version = response.version
        self.accepted_rows += response.accepted_rows
        self.skipped_rows += response.skipped_rows
        self.rejected_rows += len(response.rejected_rows)
        self.unknown_tokens += response.unknown_tokens
        self.warming_up = response.warming_up
        if response.rejected_rows and self.first_rejection is None:
            row = response.rejected_rows[0]
            self.first_rejection = row_error(row.status, first_row + row.index)


class TrainingStream:
    """A pipelined stream of batches, from `Client.open_training_stream`.

    It keeps each batch until the server has made it durable. When the connection breaks it
    reconnects and sends the unacknowledged ones again, in order, and each row counts once.
    A `with` block finishes it, or on an exception cancels it. One thread at a time may use it,
    but any may call `cancel`.
    """

    def __init__(
        self,
        connection: Connection,
        model: str,
        source: str | None,
        first_offset: int,
        reconnect_seconds: float,
        on_acknowledged: Callable[[v1.TrainResponse, int], None] | None,
        match_columns: Callable[[Rows], Rows],
    ) -> None:
        self._connection = connection
        self._model = model_name(model)
        self._source = source or (automatic_source() if reconnect_seconds > 0 else "")
        self._next_offsets = {self._source: first_offset}
        self._writer = secrets.token_hex(12)
        self._reconnect_seconds = reconnect_seconds
        self._on_acknowledged = on_acknowledged
        self._match_columns = match_columns
        self._sent_rows = 0
        self._lost_at: float | None = None

        # Guards the rest. The caller fills the window, gRPC's thread writes it, and the stream's
        # own thread makes one call after another and reads the acknowledgements that empty it.
        self._changed = threading.Condition()
        # Each request with the number of rows before it. The call has been given `_written`.
        self._window: deque[tuple[v1.TrainRequest, int]] = deque()
        self._written = 0
        self._calls_ended = 0
        self._call: Call | None = None
        self._closing = False
        self._error: Exception | None = None
        self._summary = TrainingSummary()
        self._thread = threading.Thread(target=self._run, name="beliefnet-train", daemon=True)
        self._thread.start()

    def __enter__(self) -> TrainingStream:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None and not self._closing:
                self.finish()
        finally:
            self.cancel()

    def send(
        self,
        rows: RowsLike,
        *,
        source: str | None = None,
        offsets: Sequence[int] | None = None,
        schedule: v1.Schedule | Fields | None = None,
        flush: bool = False,
        score_first: bool = False,
    ) -> None:
        """Queues a batch of any size, waiting while too much is unacknowledged.

        Args:
            source: Where these rows come from, if not from the stream's own source.
            offsets: Each row's offset in the source, ascending. By default they count on.
            flush: Ends warm-up after this batch.
            score_first: Has the acknowledgements score the rows as they were before learning.
        """
        rows = self._matched(as_rows(rows))
        source = source or self._source
        if offsets is not None and len(offsets) != len(rows):
            raise ValueError(f"there are {len(offsets)} offsets for {len(rows)} rows")
        if offsets is not None and not source:
            raise ValueError("offsets need a source")
        for begin, end in rows.cuts():
            request = v1.TrainRequest(
                model=self._model,
                schedule=schedule,
                flush=flush and end == len(rows),
                score_first=score_first,
            )
            rows.write(begin, end, request.rows)
            if end - begin < len(rows):
                _narrow(request.schedule, begin / len(rows), end / len(rows))
            if source and end > begin:
                given = None if offsets is None else offsets[begin:end]
                request.position.CopyFrom(self._advance(source, end - begin, given))
            self._enqueue(request)
            self._sent_rows += end - begin

    def wait(self) -> TrainingSummary:
        """Returns once every batch is durable and learned."""
        with self._changed:
            self._wait_until(lambda: not self._window)
            return dataclasses.replace(self._summary)

    def finish(self, *, end_warm_up: bool = True) -> TrainingSummary:
        """Waits likewise and closes the stream. A model that is warming up then builds itself."""
        summary = self.wait()
        if summary.warming_up and not end_warm_up:
            self.cancel()  # The server takes an orderly close for a flush.
        elif summary.warming_up:
            # Unlike that close, a flush is acknowledged and sent again.
            self.send([], flush=True)
            summary = self.wait()
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()
        return summary

    def cancel(self) -> None:
        """Ends the stream at once. Unacknowledged batches may or may not count."""
        self._fail(BeliefnetError("CANCELLED", "the training stream was cancelled"))

    def _matched(self, rows: Rows) -> Rows:
        """Matching may ask the server, so it too waits out a lost connection."""
        deadline = time.monotonic() + self._reconnect_seconds
        while True:
            try:
                return self._match_columns(rows)
            except BeliefnetError as error:
                if error.code not in LOST_CONNECTION or time.monotonic() >= deadline:
                    raise
            with self._changed:
                self._wait_until(lambda: False, _LONGEST_PAUSE_SECONDS)
            self._connection.await_server(_LONGEST_PAUSE_SECONDS)

    def _advance(self, source: str, rows: int, offsets: Sequence[int] | None) -> v1.Position:
        position = v1.Position(source=source, writer=self._writer, offsets=offsets)
        if offsets is None:
            position.first_offset = self._next_offsets.get(source, 0)
            self._next_offsets[source] = position.first_offset + rows
        else:
            self._next_offsets[source] = position.offsets[-1] + 1
        return position

    def _enqueue(self, request: v1.TrainRequest) -> None:
        with self._changed:
            if self._closing:
                raise BeliefnetError("FAILED_PRECONDITION", "the training stream is finished")
            self._wait_until(lambda: len(self._window) < _WINDOW)
            self._window.append((request, self._sent_rows))
            self._changed.notify_all()

    def _wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        """Needs the lock. Raises the error that has ended the stream, if there is one."""
        self._changed.wait_for(lambda: self._error or condition(), timeout)
        if self._error is not None:
            raise self._error

    def _fail(self, error: Exception) -> None:
        with self._changed:
            self._error = self._error or error
            self._changed.notify_all()
            call = self._call
        if call is not None:
            call.cancel()

    def _run(self) -> None:
        try:
            while call := self._start_call():
                self._recover(self._read(call))
        except Exception as error:
            self._fail(error)

    def _start_call(self) -> Call | None:
        """Returns None when there is nothing more to send."""
        with self._changed:
            self._wait_until(lambda: self._window or self._closing)
            if not self._window:
                return None
            self._written = 0
            requests = self._requests(self._calls_ended)
            self._call = self._connection.stream("Train", requests, deadline=False)
            return self._call

    def _requests(self, call_number: int) -> Iterator[v1.TrainRequest]:
        def is_over() -> bool:
            return self._closing or self._calls_ended != call_number

        while True:
            with self._changed:
                self._changed.wait_for(lambda: is_over() or self._written < len(self._window))
                if is_over():
                    return
                request, _ = self._window[self._written]
                self._written += 1
            yield request

    def _read(self, call: Call) -> BeliefnetError:
        """Takes acknowledgements until the call ends, and returns why it did."""
        try:
            for response in call:
                self._acknowledge(response)
        except BeliefnetError as error:
            return error
        finally:
            call.cancel()
            with self._changed:
                self._calls_ended += 1
                self._changed.notify_all()
        return BeliefnetError("UNAVAILABLE", "the server ended the training stream")

    def _acknowledge(self, response: v1.TrainResponse) -> None:
        _, first_row = self._window[0]
        # The batch leaves the window afterwards, so that `wait` returns after the last callback.
        if self._on_acknowledged is not None:
            self._on_acknowledged(response, first_row)
        with self._changed:
            self._summary.add(response, first_row)
            self._window.popleft()
            self._written -= 1
            self._lost_at = None
            self._changed.notify_all()

    def _recover(self, error: BeliefnetError) -> None:
        """Pauses before the next call, or raises if there is to be none."""
        with self._changed:
            if self._closing:
                return
            if error.code not in LOST_CONNECTION or self._reconnect_seconds <= 0:
                raise error
            if not self._window:
                return
            if self._lost_at is None:
                self._lost_at = time.monotonic()
                self._summary.reconnections += 1
            lost_for = time.monotonic() - self._lost_at
            if lost_for >= self._reconnect_seconds:
                raise error
            pause = min(max(lost_for, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            self._wait_until(lambda: False, pause)
        self._connection.await_server(_LONGEST_PAUSE_SECONDS)


def _narrow(schedule: v1.Schedule, begin: float, end: float) -> None:
    """Leaves the share of `schedule` that falls between two fractions of its rows."""
    if schedule.HasField("end_progress"):
        start, stop = schedule.progress, schedule.end_progress
        schedule.progress = min(start + (stop - start) * begin, stop)
        schedule.end_progress = min(start + (stop - start) * end, stop)
