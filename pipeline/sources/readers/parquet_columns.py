"""Finds a column in a Parquet schema, and gives its rows as NumPy arrays that view Arrow's."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.errors import BadSample


def _stored(kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType):
        return _stored(kind.storage_type)
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _is_bytes(kind: Any) -> bool:
    kinds = pa.binary(), pa.large_binary(), pa.string(), pa.large_string()
    return kind in (*kinds, pa.binary_view(), pa.string_view()) or isinstance(
        kind, pa.FixedSizeBinaryType
    )


def _leaf_count(kind: Any) -> int:
    """Count the Parquet columns in which a field of this type is stored."""
    kind = _stored(kind)
    return sum(_leaf_count(kind.field(k).type) for k in range(kind.num_fields)) or 1


class Column:
    """A field with numbers or bytes, inside any structs and lists. `name` has dots for structs."""

    def __init__(self, name: str, schema: Any):
        self.name = name
        self.fields: list[str] = []
        """The field that is taken from each struct on the way, starting with the table's."""
        self.leaf = 0
        """Its place among the columns that Parquet stores."""
        self.depth = 0
        """The number of lists that it lies in."""
        kind, rest = pa.struct(list(schema)), name
        while pa.types.is_struct(kind) or _is_list(kind):
            if _is_list(kind):
                kind, self.depth = _stored(kind.value_type), self.depth + 1
            else:
                kind, rest = self._enter(kind, rest)
        if rest:
            raise ValueError(f"there is no column {name!r}: {self.fields[-1]!r} holds {kind}")
        self.is_bytes = _is_bytes(kind)
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()
        if not is_number and (self.depth or not self.is_bytes):
            raise ValueError(
                f"the column {name!r} holds {'lists of ' * self.depth}{kind}, and only bytes, "
                "text, numbers and lists of numbers can be read"
            )
        self.dtype = np.dtype(
            np.uint8 if self.is_bytes else pa.array([], kind).to_numpy(False).dtype
        )

    def _enter(self, struct: Any, rest: str) -> tuple[Any, str]:
        """Return the type of the struct's field with which `rest` begins, and what is left."""
        names = [field.name for field in struct]
        rest = rest or "bytes"  # Hugging Face keeps a picture in a struct of bytes and path
        fitting = [each for each in names if f"{rest}.".startswith(f"{each}.")]
        if not fitting:
            choices = [".".join([*self.fields, each]) for each in names]
            raise ValueError(f"{self.name!r} names no single column; choose among {choices}")
        chosen = max(fitting, key=len)  # a field's own name may hold dots
        place = names.index(chosen)
        self.fields.append(chosen)
        self.leaf += sum(_leaf_count(struct.field(k).type) for k in range(place))
        return _stored(struct.field(place).type), rest[len(chosen) + 1 :]

    def __str__(self) -> str:
        return "bytes" if self.is_bytes else f"{'lists of ' * self.depth}{self.dtype}"


class Rows:
    """One column of some neighbouring rows."""

    def __init__(self, column: Column, batch: Any):
        self._column = column
        self._offsets: list[Array] = []
        """For each level of lists, where each list starts in the next level, and the last ends."""
        self._nulls = np.zeros(len(batch), np.bool_)
        array, fields = batch.column(column.fields[0]), column.fields[1:]
        while True:
            if isinstance(array, pa.ExtensionArray):
                array = array.storage
            if isinstance(array, pa.DictionaryArray):
                array = array.dictionary_decode()
            self._note_nulls(array)
            if pa.types.is_struct(array.type):
                array = array.field(fields.pop(0))
            elif _is_list(array.type):
                lengths = array.value_lengths().fill_null(0).to_numpy()
                self._offsets.append(np.append(0, np.cumsum(lengths)))
                array = array.flatten()
            else:
                break
        if column.is_bytes:
            _, offsets, data = (array := array.cast(pa.large_binary())).buffers()
            self._offsets.append(np.frombuffer(offsets, np.int64)[array.offset :])
            self._values = np.frombuffer(data or b"", np.uint8)
        else:
            valid = array.is_valid().to_numpy(False)
            self._values = np.zeros(len(array), column.dtype)
            self._values[valid] = array.drop_null().to_numpy(False)

    def _note_nulls(self, array: Any) -> None:
        if array.null_count:
            places = np.flatnonzero(array.is_null().to_numpy(False))
            for offsets in reversed(self._offsets):
                places = offsets.searchsorted(places, "right") - 1
            self._nulls[places] = True

    def at(self, row: int) -> Array:
        """Return a row. Inside an empty list, further axes have the length 0."""
        if self._nulls[row]:
            is_picture = self._column.fields[-1] == "bytes"
            remedy = "; the table must hold the file's bytes, and not only its path" * is_picture
            raise BadSample(f"its {self._column.name!r} is null, or holds a null{remedy}")
        start, stop, shape = row, row + 1, []
        for offsets in self._offsets:
            lengths = set(np.diff(offsets[start : stop + 1]).tolist()) if stop - start > 1 else ()
            if len(lengths) > 1:
                raise BadSample(
                    f"its {self._column.name!r} holds lists of {min(lengths)} and of "
                    f"{max(lengths)} values, which make no array"
                )
            count, start, stop = stop - start, offsets.item(start), offsets.item(stop)
            shape.append((stop - start) // max(count, 1))
        return self._values[start:stop].reshape(shape)
