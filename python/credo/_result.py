"""What a call found, and the forms that it can be written in."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from . import _core
from ._columns import Columns, as_arrays
from ._pictures import Pictured


class Printable(Pictured):
    """The ways to show a result. A model has them too, through its summary."""

    def _result(self) -> _core.ResultHandle:
        raise NotImplementedError

    def _illustrated(self) -> _core.ResultHandle:
        return self._result()

    def to_json(self) -> str:
        """What the command prints with --json."""
        return _core.write(self._result(), "json")

    def to_dict(self) -> dict[str, Any]:
        """The JSON as Python values, with None for what is undefined."""
        record: dict[str, Any] = json.loads(self.to_json())
        return record

    def to_text(self, *, width: int | None = None, colour: bool | None = None) -> str:
        """What the command prints. Given a terminal's `width`, it draws interval bars."""
        return _core.write(self._result(), "text", width=width, colour=colour)

    @property
    def notes(self) -> list[str]:
        """Remarks on how the input was taken."""
        return _core.notes(self._result())

    def __repr__(self) -> str:
        result = self._result()
        notes = [f"note: {note}" for note in _core.notes(result)]
        return "\n".join([_core.write(result, "text").rstrip("\n"), *notes])


class Result(Printable, Mapping[str, Any]):
    """An answer to print, or to read with `to_dict()` or by key: `result["models"]`."""

    def __init__(self, handle: _core.ResultHandle) -> None:
        self._handle = handle

    def _result(self) -> _core.ResultHandle:
        return self._handle

    @cached_property
    def _record(self) -> dict[str, Any]:
        return self.to_dict()

    def __getitem__(self, key: str) -> Any:
        return self._record[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)


class PenaltyPath(Columns, Printable):
    """The coefficients as the penalty falls, in the columns that `credo path` writes."""

    def __init__(self, handle: _core.ResultHandle) -> None:
        super().__init__(as_arrays(_core.path_rows(handle)))
        self._handle = handle

    def _result(self) -> _core.ResultHandle:
        return self._handle
