"""What the checker took each name to mean, kept only when an editor asks for it."""

from typing import NamedTuple

from rulesc.ir.builtins import Builtin
from rulesc.ir.nodes import Local
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.types import Type
lazy from rulesc.checker.namespace import Symbol
lazy from rulesc.checker.scope import Scope


class MemberOf(NamedTuple):
    owner: Symbol
    name: str


class FieldOf(NamedTuple):
    """What follows a dot: a column of a row, or a field of a sheet or a record."""

    owner: Type
    name: str


type Meaning = Symbol | Local | Builtin | MemberOf | FieldOf
Binder = ast.Parameter | ast.Let | ast.Loop


class Resolutions:
    def __init__(self) -> None:
        self.uses: list[tuple[Span, Meaning]] = []
        """A place that is checked twice comes twice, and the later one counts."""
        self.binders: dict[Local, Binder] = {}
        self.contexts: dict[ast.Expression, tuple[Scope, Type]] = {}
        """By expression, the names that it can see and the type that is expected of it."""
