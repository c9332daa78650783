"""Checks data against a JSON Schema with jsonschema, and words each failure for a designer."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

lazy from jsonschema import Draft202012Validator

from rulesc.diagnostics import clipped, listing, unknown
from rulesc.source import Path

_MOST_COMPLAINTS = 200
_KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a set of `name: value` entries",
    "null": "empty",
}


class Complaint(NamedTuple):
    path: Path
    of_key: bool
    """It is about the key at that path, and not its value."""
    message: str
    hint: str = ""


def complaints(schema: dict[str, Any], data: Any) -> list[Complaint]:
    return worded(Draft202012Validator(schema).iter_errors(data))


def worded(failures: Iterable[Any]) -> list[Complaint]:
    found: dict[Complaint, None] = {}
    for failure in failures:
        found.update(dict.fromkeys(_word(failure)))
        if len(found) >= _MOST_COMPLAINTS:
            break
    return list(found)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list) or value is None:
        return _KINDS["object" if isinstance(value, dict) else "array" if isinstance(value, list) else "null"]
    return f"`{clipped(value if isinstance(value, str) else json.dumps(value))}`"


def _suggestion(word: Any, known: Iterable[Any], otherwise: str) -> str:
    return unknown("", str(word), map(str, known), hint=otherwise).diagnostics[0].hint


def _word(failure: Any) -> Iterator[Complaint]:
    path, value, wanted, schema = (
        tuple(failure.absolute_path),
        failure.instance,
        failure.validator_value,
        failure.schema,
    )
    names = [f"`{clipped(step)}`" for step in path if isinstance(step, str)]
    subject = "the file" if not names else names[-1] if isinstance(path[-1], str) else f"an item of {names[-1]}"
    of_key = "propertyNames" in failure.schema_path
    if of_key:
        path, subject = (*path, value), f"a key of {subject}"
    match failure.validator:
        case "required":
            spare = [key for key in value if key not in schema.get("properties", value)]
            # A misspelled key is one mistake, and is reported as that.
            missing = [key for key in wanted if key not in value and not _suggestion(key, spare, "")]
            if missing:
                yield Complaint(path, False, f"{subject} needs {listing([f'`{key}`' for key in missing])}")
        case "additionalProperties":
            known = list(schema.get("properties", ()))
            for key in value:
                if key not in known:
                    hint = _suggestion(key, known, f"it may have {listing(known, most=20)}")
                    yield Complaint((*path, key), True, f"{subject} has no place for `{clipped(str(key))}`", hint)
        case "enum" | "const":
            options = wanted if failure.validator == "enum" else [wanted]
            hint = _suggestion(value, options, f"write {listing([str(each) for each in options], 'or', 20)}")
            yield Complaint(path, of_key, f"{subject} cannot be {_shown(value)}", hint)
        case "type":
            kinds = (
                ["number"]
                if "pattern" in schema and "number" in wanted
                else [wanted]
                if isinstance(wanted, str)
                else wanted
            )
            yield Complaint(
                path,
                of_key,
                f"{subject} must be {listing([_KINDS[each] for each in kinds], 'or')}, but is {_shown(value)}",
            )
        case "minimum" | "maximum":
            bound = "at least" if failure.validator == "minimum" else "at most"
            yield Complaint(path, of_key, f"{subject} must be {bound} {wanted}, but is {_shown(value)}")
        case "minItems" | "minLength":
            yield Complaint(path, of_key, f"{subject} cannot be empty")
        case _:
            yield Complaint(path, of_key, f"{subject} cannot be {_shown(value)}", schema.get("description", ""))
