"""Writes the files that are derived from the source. With `--check`, fails if one is stale."""

import json
import sys
import typing
from dataclasses import MISSING
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from rulesc.ir.builtins import FUNCTIONS, OPERATORS  # noqa: E402
from rulesc.output.explanations import as_reference  # noqa: E402
from rulesc.syntax import ast  # noqa: E402
from rulesc.syntax.stored import kind_of, kinds_of, stored_fields  # noqa: E402

CHOICES = (ast.Declaration, ast.Expression, ast.TypeName, ast.Die)


def schema_of(hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(origin or hint, typing.TypeAliasType):
        return schema_of(origin.__value__[arguments] if origin else hint.__value__)
    if origin is typing.Annotated:
        return {**schema_of(arguments[0]), **dict(arguments[1:])}
    if origin is typing.Union:
        return schema_of(arguments[0])
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0])}
    if hint is ast.Row:
        return {"type": "array", "items": {"type": "string"}, "minItems": 1}
    plain = {str: "string", bool: "boolean", dict: "object"}.get(origin or hint)
    return {"type": plain} if plain else {"$ref": f"#/$defs/{kind_of(hint)}"}


def summary(cls):
    return " ".join(cls.__doc__.split())


def node_schema(kind, cls):
    hints, stored = typing.get_type_hints(cls, include_extras=True), stored_fields(cls)
    about = {"$schema": {"type": "string"}} if cls is ast.Ruleset else {}
    return {
        "description": summary(cls),
        "type": "object",
        "properties": {**about, "kind": {"const": kind}, **{name: schema_of(hints[name]) for name in stored}},
        "required": ["kind", *(name for name, default in stored.items() if default is MISSING)],
        "additionalProperties": False,
    }


def choice_schema(cls):
    """`if` and `then` keep validation linear, where a recursive `oneOf` would make it exponential."""
    kinds = list(kinds_of(cls))
    return {
        "description": summary(cls),
        "type": "object",
        "properties": {"kind": {"enum": kinds}},
        "required": ["kind"],
        "allOf": [
            {
                "if": {"type": "object", "properties": {"kind": {"const": kind}}, "required": ["kind"]},
                "then": {"$ref": f"#/$defs/{kind}"},
            }
            for kind in kinds
        ],
    }


def ast_schema():
    nodes = {kind: node_schema(kind, cls) for kind, cls in kinds_of(ast.Node).items() if cls not in (ast.Row, ast.Cell)}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A compiled rulesc ruleset",
        "$ref": "#/$defs/ruleset",
        "$defs": {**{kind_of(cls): choice_schema(cls) for cls in CHOICES}, **nodes},
    }
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def builtins_table(builtins):
    rows = [f"| `{each.usage}` | {each.description} | `{each.example}` |" for each in builtins.values()]
    return "\n".join(["| Written | Meaning | Always true |", "|---|---|---|", *rows])


def builtins_page():
    return f"""\
<!-- Written by .ci/generate.py from rulesc/ir/builtins.py. -->

# Operators and functions

`xs` stands for a pool or a list. The tests prove every example as a claim. For `and`, `or`, `if`, `match`, `with`
and the order in which operators bind, see [the language](language.md#expressions).

## Operators

{builtins_table(OPERATORS)}

## Functions

A ruleset may reuse any of these names, and then gets its own definition.

{builtins_table(FUNCTIONS)}
"""


def diagnostics_page():
    return f"""\
<!-- Written by .ci/generate.py from rulesc/output/explanations.toml. -->

# Diagnostics

Every message has a stable code, and `rulesc explain CODE` prints its entry from this page. The tests run every
example. An example with no file name is `game.rules`, and a right example lists only the files that change.

Errors fail `rulesc validate`. Warnings fail it only with `--strict`. A comment can
[silence a warning](ci.md#silencing-a-warning).

{as_reference()}"""


GENERATED = {
    "schemas/ast.schema.json": ast_schema,
    "docs/builtins.md": builtins_page,
    "docs/diagnostics.md": diagnostics_page,
}

if __name__ == "__main__":
    for name, make in GENERATED.items():
        if "--check" not in sys.argv:
            (ROOT / name).write_text(make(), encoding="utf-8")
        elif (ROOT / name).read_text(encoding="utf-8") != make():
            sys.exit(f"{name} is stale: run `python .ci/generate.py`")
