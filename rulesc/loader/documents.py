"""Reads YAML and JSON as plain data whose values can be traced to their lines.

No float is ever made: a number that is not a plain integer stays as the text that was written.
"""

import json
from typing import Any

from rulesc.loader import json_data, yaml_data
from rulesc.loader.plain_data import nests_too_deep
from rulesc.source import DataSpan, Source, Span
from rulesc.storage import cached

SUFFIXES = (".yaml", ".yml", ".json")


def read_document(source: Source, remember: bool = False) -> tuple[Any, Span]:
    """The data in a file, and its place. With `remember`, the next reading of the same text needs no YAML library."""
    try:
        if source.name.lower().endswith(".json"):
            return json_data.read(source), DataSpan(source, json_data.locate)
        if remember:
            data = json.loads(cached(f"yaml {source.text}", lambda: json.dumps(yaml_data.read(source)).encode()))
        else:
            data = yaml_data.read(source)
        return data, DataSpan(source, yaml_data.locate)
    except RecursionError:
        raise nests_too_deep(Span(source, 0, 0)) from None
