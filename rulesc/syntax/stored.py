"""The syntax tree as plain data, checked against `schemas/ast.schema.json` on the way out and in."""

import json
import re
from collections.abc import Iterator
from dataclasses import MISSING, fields
from functools import cache
from itertools import chain
from typing import Any

lazy from jsonschema import Draft202012Validator, validators

from rulesc.diagnostics import Diagnostic, RulesError
from rulesc.source import Span
from rulesc.storage import shipped_text
from rulesc.syntax import ast
from rulesc.syntax.conformance import Complaint, worded


def kind_of(cls: type) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


def _concrete(cls: type[object]) -> Iterator[type]:
    for each in cls.__subclasses__():
        yield from _concrete(each)
    if not cls.__subclasses__():
        yield cls


def kinds_of(cls: type) -> dict[str, type]:
    """By kind, the classes that can be stored where `cls` is wanted."""
    return {kind_of(each): each for each in _concrete(cls) if each not in (ast.Broken, ast.Extends)}


@cache
def stored_fields(cls: Any) -> dict[str, Any]:
    """The fields that are stored, each with the default that is left out."""
    return {
        each.name: each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(cls)
        if each.name != "span" and each.metadata.get("stored", True)
    }


_CLASSES = kinds_of(ast.Node)
_KINDS = {cls: kind for kind, cls in _CLASSES.items()}


_FIELDS = {cls: list(stored_fields(cls).items()) for cls in _KINDS if cls not in (ast.Cell, ast.Row)}


def to_data(node: Any) -> Any:
    if (stored := _FIELDS.get(cls := type(node))) is None:
        if cls is list:
            return [to_data(each) for each in node if type(each) not in (ast.Broken, ast.Extends)]
        return [cell.text for cell in node.cells] if cls is ast.Row else node.text if cls is ast.Cell else node
    data: dict[str, Any] = {"kind": _KINDS[cls]}
    for name, default in stored:
        if (value := getattr(node, name)) is not default and (type(value) is not type(default) or value != default):
            data[name] = value if type(value) is str or type(value) is int else to_data(value)
    return data


def from_data(data: Any, span: Span) -> ast.Ruleset:
    if found := ast_complaints(data):
        raise RulesError(*[Diagnostic("schema", each.message, place(span, each), each.hint) for each in found])
    ruleset: ast.Ruleset = _build(data, span)
    return ruleset


def place(span: Span, complaint: Complaint) -> Span:
    for depth, step in enumerate(complaint.path, 1):
        span = span.inside(step, complaint.of_key and depth == len(complaint.path))
    return span


def _build(data: Any, span: Span) -> Any:
    if isinstance(data, list):
        return [_build(each, span.inside(position)) for position, each in enumerate(data)]
    if not isinstance(data, dict):
        return data
    cls = _CLASSES[data["kind"]]
    values = {
        name: _build(value, span.inside(name))
        for name, value in data.items()
        if name not in ("kind", "$schema", "rows", "data")
    }
    if cls is ast.Table:
        places = [span.inside("rows").inside(position) for position in range(len(data["rows"]))]
        values["rows"] = [
            ast.Row(row, [ast.Cell(row.inside(position), text.strip()) for position, text in enumerate(texts)])
            for row, texts in zip(places, data["rows"], strict=True)
        ]
    if cls is ast.Character:
        return cls(span.inside("data"), **values, data=data["data"])
    return cls(span, **values)


@cache
def ast_schema() -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(shipped_text("schemas", "ast.schema.json"))
    return schema


def ast_complaints(data: Any) -> list[Complaint]:
    definitions, plain = ast_schema()["$defs"], Draft202012Validator.VALIDATORS["$ref"]
    choices = {name: set(each["properties"]["kind"]["enum"]) for name, each in definitions.items() if "allOf" in each}
    sound: set[Any] = set()

    def by_kind(validator: Any, reference: str, instance: Any, schema: Any) -> Iterator[Any]:
        """Goes straight to a node's kind, where the schema has to try each `if` in turn."""
        name = reference.rpartition("/")[2]
        if (
            name in choices
            and isinstance(instance, dict)
            and isinstance(kind := instance.get("kind"), str)
            and kind in choices[name]
        ):
            name = kind
        elif name in choices:
            yield from plain(validator, reference, instance, schema)
            return
        yield from validator.descend(instance, definitions[name])

    @cache
    def validator_of(kind: str, name: str | None) -> Any:
        """For one field of a kind of node or, with no name, for which fields it has."""
        definition = definitions[kind]
        fields_only = {**definition, "properties": dict.fromkeys(definition["properties"], True)}
        return shallow.evolve(schema=fields_only if name is None else definition["properties"][name])

    def fits(kind: str, name: str | None, value: Any, key: Any) -> bool:
        if validator_of(kind, name).is_valid(value):
            sound.add(key)
        return key in sound

    def is_sound(root: dict[str, Any]) -> bool:
        """Checks each distinct set of keys and each distinct field once, with a stand-in for every node inside."""
        waiting = [(root, "ruleset")]
        for node, kind in waiting:
            if (shape := (kind, *node)) not in sound and not fits(kind, None, node, shape):
                return False
            for name, value in node.items():
                if type(value) is str or type(value) is int:
                    key: Any = (kind, name, 0, value)
                elif name == "rows" and type(value) is list and _are_texts(value):
                    # Cells may hold any text, so only the lengths of rows can differ in what the schema says.
                    key = (kind, name, 3, frozenset(map(len, value)))
                elif type(value) is list:
                    value = [_stand_in(each, waiting) for each in value]
                    key = (kind, name, 1, frozenset(value) if set(map(type, value)) == {_StandIn} else repr(value))
                else:
                    value = value if name == "data" else _stand_in(value, waiting)
                    key = (kind, name, 2, value if type(value) is _StandIn else repr(value))
                if key not in sound and not fits(kind, name, value, key):
                    return False
        return True

    def stand_in(validator: Any, reference: str, instance: Any, schema: Any) -> Iterator[Any]:
        name = reference.rpartition("/")[2]
        if type(instance) is not _StandIn or not instance <= choices.get(name, {name}):
            yield from validator.descend(None, False)

    shallow = validators.extend(Draft202012Validator, {"$ref": stand_in})(ast_schema())  # type: ignore[no-untyped-call]
    if isinstance(data, dict) and is_sound(data):
        return []
    return worded(validators.extend(Draft202012Validator, {"$ref": by_kind})(ast_schema()).iter_errors(data))  # type: ignore[no-untyped-call]


def _are_texts(rows: list[Any]) -> bool:
    return set(map(type, rows)) == {list} and set(map(type, chain.from_iterable(rows))) == {str}


class _StandIn(frozenset[str]):
    """Stands for a node of some kind."""


def _stand_in(value: Any, waiting: list[tuple[dict[str, Any], str]]) -> Any:
    """A stand-in for a node, which then waits for its own check. Any other value stays as it is."""
    if type(value) is dict and type(kind := value.get("kind")) is str and kind in _STAND_INS:
        waiting.append((value, kind))
        return _STAND_INS[kind]
    return value


_STAND_INS = {kind: _StandIn([kind]) for kind in _CLASSES if kind not in ("row", "cell")}
