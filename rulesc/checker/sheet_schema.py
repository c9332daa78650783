"""Derives a JSON Schema from a `sheet` declaration."""

import re
from typing import Any

from rulesc.checker.namespace import Namespace, Symbol
from rulesc.checker.signatures import default, parameters
from rulesc.types import Type
from rulesc.values import identifier

Schema = dict[str, Any]


def _any_spelling(names: list[str]) -> str:
    """A pattern for names in any case or spacing. JSON Schema's patterns have no flag for that."""

    def spelled(name: str) -> str:
        return "".join(
            "[ _-]+" if c == "_" else f"[{c}{c.upper()}]['’]?" if c.isalpha() else re.escape(c)
            for c in identifier(name)
        )

    return f"^({'|'.join(map(spelled, names))})$"


class _Deriver:
    def __init__(self, names: Namespace, any_spelling: bool) -> None:
        self.names = names
        self.any_spelling = any_spelling
        self.definitions: Schema = {}

    def of_type(self, type_: Type) -> Schema:
        match type_.kind:
            case "int":
                ends = zip(("minimum", "maximum"), type_.bounds, strict=True)
                return {"type": "integer", **{word: end for word, end in ends if end is not None}}
            case "num":
                return {"type": ["number", "string"], "pattern": r"^[-+]?[0-9]+(\.[0-9]+|/0*[1-9][0-9]*)?%?$"}
            case "bool":
                return {"type": "boolean"}
            case "text" | "modifier" | "range":
                return {"type": "string"}
            case "dice":
                return {"type": ["string", "integer"]}
            case "pool":
                return {"type": "array", "items": {"type": "integer"}}
            case "list":
                return {"type": "array", "items": self.of_type(type_.item)}
            case "optional":
                return {"if": {"type": "null"}, "else": self.of_type(type_.item)}
            case "map":
                key, value = type_.parts
                keys = {"int": {"pattern": "^-?[0-9]+$"}, "bool": {"enum": ["true", "false"]}}.get(key.kind)
                return {
                    "type": "object",
                    "propertyNames": keys or self.of_type(key),
                    "additionalProperties": self.of_type(value),
                }
            case "record":
                return self.of_fields(
                    type_.fields, [name for name, part in type_.fields.items() if part.kind != "optional"]
                )
            case "enum":
                members = list(self.names.symbols[type_.name].members)
                listed: Schema = {"enum": members}
                return (
                    {"anyOf": [listed, {"type": "string", "pattern": _any_spelling(members)}]}
                    if self.any_spelling
                    else listed
                )
            case "sheet":
                if type_.name not in self.definitions:
                    self.definitions[type_.name] = {}
                    self.definitions[type_.name] = self.of_sheet(self.names.symbols[type_.name])
                return {"$ref": f"#/$defs/{type_.name}"}
        return {}

    def of_fields(self, fields: dict[str, Type], required: list[str]) -> Schema:
        properties = {name: self.of_type(type_) for name, type_ in fields.items()}
        schema: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
        if not self.any_spelling:
            return {**schema, "required": required}
        schema["patternProperties"] = {_any_spelling([name]): each for name, each in properties.items()}
        present = [
            {"anyOf": [{"required": [name]}, {"not": {"propertyNames": {"not": {"pattern": _any_spelling([name])}}}}]}
            for name in required
        ]
        return {**schema, "allOf": present} if present else schema

    def of_sheet(self, symbol: Symbol) -> Schema:
        fields = parameters(self.names, symbol)
        required = [
            local.name for position, local in enumerate(fields) if default(self.names, symbol, position) is None
        ]
        return {"title": symbol.name, **self.of_fields({local.name: local.type for local in fields}, required)}


def strict_schema(names: Namespace, symbol: Symbol) -> Schema:
    """For a character whose keys and members have been put in their declared spelling."""
    deriver = _Deriver(names, any_spelling=False)
    return {**deriver.of_sheet(symbol), "$defs": deriver.definitions}


def editor_schema(names: Namespace, sheets: list[Symbol]) -> Schema:
    """For character files as they are typed."""
    deriver = _Deriver(names, any_spelling=True)
    options = [deriver.of_sheet(symbol) for symbol in sheets]
    for symbol, option in zip(sheets, options, strict=True):
        about = {"ruleset": {"type": "string"}, "sheet": {"const": symbol.name}, "$schema": {"type": "string"}}
        option["properties"] = {**about, **option["properties"]}
    body = options[0] if len(options) == 1 else {"anyOf": options}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **body, "$defs": deriver.definitions}
