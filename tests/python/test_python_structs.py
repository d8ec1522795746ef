"""The package repeats the structs of halotile.h, and must lay them out as the compiler does."""

import ctypes
import subprocess

from support import prefix
from support.package import ht

NAMES = {
    "Failure": "ht_error",
    "ContextOptions": "ht_context_options",
    "RunOptions": "ht_run_options",
    "Gauge": "ht_gauge",
    "Buffer": "ht_buffer",
    "Column": "ht_column",
    "TableData": "ht_table_data",
    "Port": "ht_port",
    "Request": "ht_request",
    "FileOutcome": "ht_outcome",
    "BatchOptions": "ht_batch_options",
}


def test_each_field_lies_where_the_header_has_it():
    lines = ["#include <halotile/halotile.h>"]
    for name, struct in vars(ht._library).items():
        if not isinstance(struct, type(ctypes.Structure)) or name in ("Structure", "Sized"):
            continue
        for field, _ in struct._fields_:
            place, c_name = getattr(struct, field), NAMES[name]
            lines.append(
                f"_Static_assert(offsetof({c_name}, {field}) == {place.offset} && "
                f'sizeof(({c_name} *)0)->{field} == {place.size}, "{name}.{field}");'
            )
    assert len(lines) > 70
    command = ["cc", "-xc", "-fsyntax-only", f"-I{prefix() / 'include'}", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
