"""Lowers `expect` claims to functions that the validator can run."""

from typing import NamedTuple

from rulesc.checker.control import close_loops, open_loops
from rulesc.checker.namespace import Namespace
from rulesc.checker.scope import Scope
from rulesc.ir import operations
from rulesc.ir.nodes import Apply, Function, Var
from rulesc.syntax import ast
from rulesc.types import BOOL, INT, list_of


class Claim(NamedTuple):
    written: ast.Expect
    cases: Function
    """Gives the values of the loop variables, for each case."""
    holds: Function
    rolling: Function | None
    """Gives the faces that a case fixes."""


def check_claim(names: Namespace, node: ast.Expect) -> Claim:
    scope, loops = open_loops(Scope(names, names.top), node.loops)
    variables = [local for local, _, _ in loops]
    case = Apply(operations.LIST, [Var(local) for local in variables])
    cases = close_loops(loops, case, node.span) if loops else Apply(operations.LIST, [case])
    faces = scope.expect(node.rolling, list_of(INT), "what follows `rolling`") if node.rolling else None
    scope.is_claim = True
    holds = Function("", variables, scope.expect(node.claim, BOOL, "a claim"), node.claim.span)
    return Claim(
        node, Function("", [], cases, node.span), holds, Function("", variables, faces, node.span) if faces else None
    )
