"""One call of ht_describe or ht_run: its inputs, and the arrays and tables that it fills."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _library
from ._arrays import Array, InputArray, buffer_of
from ._library import Buffer, Gauge, Port, TableData, encode, library

Table = dict[str, Array]
# Each input is a path or an array, by the name of its step. That of the main input is None.
Inputs = Mapping[str | None, str | InputArray]


def _port(name: str | None, **fields: Any) -> Port:
    return Port(name=None if name is None else encode(name), **fields)


def _port_list(ports: list[Port]) -> Any:
    return (ctypes.POINTER(Port) * (len(ports) + 1))(*(ctypes.pointer(p) for p in ports))


def _cells(address: int, dtype: Any, rows: int) -> Array:
    memory = (ctypes.c_char * (rows * np.dtype(dtype).itemsize)).from_address(address)
    return np.frombuffer(memory, dtype, rows).copy()  # type: ignore[call-overload,no-any-return]


def _copy_column(column: _library.Column, rows: int) -> Array:
    if column.integers:
        return _cells(column.integers, np.int64, rows)
    if column.numbers:
        return _cells(column.numbers, np.float64, rows)
    addresses, which = np.unique(_cells(column.texts, np.uintp, rows), return_inverse=True)
    texts = [_library.decode(ctypes.string_at(int(address))) for address in addresses]
    return np.array(texts, str)[which]


def _copy_table(table: TableData) -> Table:
    columns = [pointer[0] for pointer in _library.until_null(table.columns)]
    return {_library.decode(column.name): _copy_column(column, table.rows) for column in columns}


class Request:
    """`where` has the fields of ht_request that choose a page and a region."""

    def __init__(self, pipeline: int, inputs: Inputs, **where: int) -> None:
        self._pipeline, self._inputs = pipeline, inputs
        ports = [
            _port(name, path=encode(given))
            if isinstance(given, str)
            else _port(name, buffer=ctypes.pointer(given.buffer()))
            for name, given in inputs.items()
        ]
        self._request = _library.Request(inputs=_port_list(ports), **where)
        self._outputs: list[Port] = []
        self._tables: dict[str | None, Any] = {}

    def describe(self, output: str | None) -> Buffer:
        described = Buffer()
        name = None if output is None else encode(output)
        _library.call("ht_describe", self._pipeline, self._request, name, described)
        return described

    def add_image(self, output: str | None, array: Array, axes: str, described: Buffer) -> None:
        """The caller keeps the array alive."""
        buffer = buffer_of(array, axes)
        buffer.has_nodata, buffer.nodata = described.has_nodata, described.nodata
        self._outputs.append(_port(output, buffer=ctypes.pointer(buffer)))

    def add_file(self, path: str) -> None:
        self._outputs.append(_port(None, path=encode(path)))

    def add_table(self, name: str | None) -> None:
        self._tables[name] = place = ctypes.POINTER(TableData)()
        self._outputs.append(_port(name, table=ctypes.pointer(place)))

    def run(self, gauge: Gauge) -> dict[str | None, Table]:
        """Fills the arrays, and returns the tables by name."""
        self._request.outputs = _port_list(self._outputs)
        _library.call("ht_run", self._pipeline, self._request, _library.run_options(gauge))
        try:
            return {name: _copy_table(place[0]) for name, place in self._tables.items()}
        finally:
            for place in self._tables.values():
                library.ht_table_data_free(place)
