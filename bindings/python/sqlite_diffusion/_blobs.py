"""Writes and reads signal blobs, as docs/format.md lays them out."""
import json
import sqlite3
import struct
from dataclasses import dataclass
from typing import Any, Iterator, NamedTuple, Sequence

import numpy
from scipy import sparse

from ._rows import Key, select_value

_HEADER = struct.Struct("<B3sii")
_MAGIC = b"\xd1\xff\x7f"
_TYPES = [numpy.dtype(name) for name in ("u1", "i1", "<f4", "<f8")]
# The header's first byte holds a type, a form and a flag for the spelling of whole numbers.
_TYPE_BITS, _FORM_BITS, _FLAG_BITS = 0x0f, 0x30, 0xc0
_POSITIONAL, _RANGE, _LIST = 0x00, 0x10, 0x20
_TEXT_NUMBERS, _OWN_SPELLINGS = 0x40, 0x80
_VALUES_PER_BLOCK = 1 << 18


class BlobNodes(NamedTuple):
    """The part of a blob that says which nodes its values belong to."""
    form: int
    flags: int
    size: int
    field: int  # A range's first key, or how many of a list's keys are integers.
    tail: bytes

    @property
    def is_positional(self) -> bool:
        return self.form == _POSITIONAL

    def integers(self) -> Any:
        if self.form != _LIST:
            return numpy.arange(self.field, self.field + self.size)
        return numpy.frombuffer(self.tail, "<i8", self.field)

    def texts(self) -> list[bytes]:
        if self.form != _LIST:
            return []
        return self.tail[8 * self.field:].split(b"\0", self.size - self.field)[:-1]

    def spellings(self) -> bytes:
        return self.tail[len(self.tail) - self.field:] if self.flags & _OWN_SPELLINGS else b""

    def keys(self) -> list[Key | bytes]:
        """As they read back, but with text other than whole numbers left as UTF-8."""
        whole = self.integers().tolist()
        if self.flags & _OWN_SPELLINGS:
            whole = list(map(_spelled, whole, self.spellings()))
        elif self.flags & _TEXT_NUMBERS:
            whole = list(map(str, whole))
        return whole + self.texts()


def _spelled(number: int, spelling: int) -> Key:
    if spelling == 0:
        return number
    return str(number) if spelling == 1 else f"{number}.{'0' * (spelling - 1)}"


def is_signal_blob(value: object) -> bool:
    return isinstance(value, bytes) and len(value) >= _HEADER.size and value[1:4] == _MAGIC


def decode(blob: bytes) -> tuple[BlobNodes, Any]:
    """A blob's nodes, and a view of its values."""
    first, _, count, field = _HEADER.unpack_from(blob)
    values = numpy.frombuffer(blob, _TYPES[first & _TYPE_BITS], count, _HEADER.size)
    tail = blob[_HEADER.size + values.nbytes:]
    return BlobNodes(first & _FORM_BITS, first & _FLAG_BITS, count, field, tail), values


@dataclass(frozen=True)
class Columns:
    """The nodes that a matrix's columns stand for. It writes the matrix's rows as blobs."""
    nodes: BlobNodes
    order: Any = None  # The columns in key order, unless they are in it already.
    names: Sequence[Key] | None = None

    @classmethod
    def positional(cls, count: int) -> "Columns":
        """Column j is node j, in key order, of whichever graph the signal is used with."""
        return cls(BlobNodes(_POSITIONAL, 0, count, 0, b""))

    @classmethod
    def numbered(cls, count: int) -> "Columns":
        """Column j is the node whose key is j."""
        return cls(BlobNodes(_RANGE, 0, count, 0, b""))

    @classmethod
    def named(cls, connection: sqlite3.Connection, names: Sequence[Key]) -> "Columns":
        """The extension parses and sorts the keys, in a signal whose values number the columns."""
        nodes, numbers = decode(select_value(
            connection, "diff_signal(value, key + 1) FROM json_each(?)", json.dumps(names)))
        if nodes.size != len(names):
            raise ValueError("a node's name is blank or repeated; give each column its own")
        whole = nodes.integers()
        if (0 < len(whole) == nodes.size and not nodes.flags & _OWN_SPELLINGS
                and int(whole[-1]) - int(whole[0]) == nodes.size - 1
                and abs(int(whole[0])) < 2 ** 31):
            nodes = BlobNodes(_RANGE, nodes.flags, nodes.size, int(whole[0]), b"")
        order = numbers.astype(numpy.intp) - 1
        return cls(nodes, order if (numpy.diff(order) < 0).any() else None, names)

    def blobs(self, matrix: Any, ids: Sequence[Key] | None = None) -> Iterator[bytes]:
        """A signal for each row of a dense or sparse matrix. `ids` name the rows in errors."""
        code = next((code for code, dtype in enumerate(_TYPES)
                     if numpy.can_cast(matrix.dtype, dtype)), len(_TYPES) - 1)
        if sparse.issparse(matrix) and not self.nodes.is_positional:
            return self._lists(self._sparse_rows(matrix, _TYPES[code], ids), code)
        rows = self._dense_rows(matrix, _TYPES[code], ids)
        if self.nodes.form == _LIST:
            return self._lists(((row.nonzero()[0], row[row != 0]) for row in rows), code)
        header = _HEADER.pack(self.nodes.form | self.nodes.flags | code, _MAGIC, self.nodes.size,
                              self.nodes.field)
        return (header + row.tobytes() for row in rows)

    def _refusal(self, row: int, column: int, ids: Sequence[Key] | None) -> ValueError:
        where = f"row {row}" if ids is None else f"id {ids[row]!r}"
        node = f"column {column}" if self.names is None else f"node {self.names[column]!r}"
        return ValueError(f"{where} holds NaN or infinity at {node}; signals must be finite, so "
                          "fill missing values first, as with fillna(0)")

    def _dense_rows(self, matrix: Any, dtype: Any, ids: Sequence[Key] | None) -> Iterator[Any]:
        """Each row's values in key order. Converts a block at a time, to keep memory small."""
        matrix = matrix.tocsr() if sparse.issparse(matrix) else matrix
        height = _VALUES_PER_BLOCK // max(matrix.shape[1], 1) + 1
        for start in range(0, matrix.shape[0], height):
            block = matrix[start:start + height]
            block = block.toarray() if sparse.issparse(block) else block
            block = numpy.ascontiguousarray(block, dtype)
            if dtype.kind == "f" and not numpy.isfinite(block).all():
                row, column = numpy.argwhere(~numpy.isfinite(block))[0]
                raise self._refusal(start + row, column, ids)
            yield from block if self.order is None else block.take(self.order, axis=1)

    def _sparse_rows(self, matrix: Any, dtype: Any,
                     ids: Sequence[Key] | None) -> Iterator[tuple[Any, Any]]:
        """Each row's entries, as their rising places in key order, and their values."""
        matrix = sparse.csr_array(matrix, dtype=dtype, copy=True)
        matrix.sum_duplicates()
        for entry in numpy.flatnonzero(~numpy.isfinite(matrix.data))[:1]:
            row = matrix.indptr.searchsorted(entry, "right") - 1
            raise self._refusal(row, matrix.indices[entry], ids)
        if self.order is not None:
            matrix = matrix[:, self.order]
            matrix.sort_indices()
        places, values, bounds = matrix.indices, matrix.data, matrix.indptr.tolist()
        for start, end in zip(bounds, bounds[1:]):
            yield places[start:end], values[start:end]

    def _lists(self, rows: Iterator[tuple[Any, Any]], code: int) -> Iterator[bytes]:
        integers = self.nodes.integers().astype("<i8")
        texts = numpy.array([b""] * len(integers) + [text + b"\0" for text in self.nodes.texts()],
                            object) if len(integers) < self.nodes.size else None
        spellings = numpy.frombuffer(self.nodes.spellings(), numpy.uint8)
        first = _LIST | self.nodes.flags | code
        for places, values in rows:
            whole = places if texts is None else places[:places.searchsorted(len(integers))]
            yield b"".join((
                _HEADER.pack(first, _MAGIC, len(places), len(whole)), values.tobytes(),
                integers.take(whole).tobytes(),
                b"" if texts is None else b"".join(texts.take(places).tolist()),
                spellings.take(whole).tobytes() if len(spellings) else b""))
