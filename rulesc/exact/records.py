"""A rolled record that is only read field by field is taken apart, so that its fields need not be listed together."""

from rulesc.exact.stages import Bindings
from rulesc.exact.terms import flat_let, is_collection, replaced
from rulesc.exact.totals import Opener
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import Apply, Call, Let, Local, Node, Var, is_operation, let, walk
from rulesc.types import UNKNOWN


def taken_apart(node: Let, opened: Opener) -> Node | None:
    for position, (local, value) in enumerate(node.bindings):
        if (local.type != UNKNOWN and not local.type.names) or not is_random(value):
            continue
        rest = let(node.bindings[position + 1 :], node.parts[-1])
        uses = [each for each in walk(rest) if local in each.free]
        reads = [
            each for each in uses if type(each) is Apply and is_operation(each, "field") and type(each.parts[0]) is Var
        ]
        if not reads or len(reads) < sum([type(each) is Var for each in uses]):
            continue
        if (found := _fields(local, value, opened)) and _gains(found[0]):
            bindings, fields = found
            rest = replaced(rest, local, {each: Var(fields[each.operation.detail]) for each in reads})
            return flat_let([*node.bindings[:position], *bindings], rest)
    return None


def _fields(whole: Local, value: Node | None, opened: Opener) -> tuple[Bindings, dict[str, Local]] | None:
    """All that goes into a record, and the variable for each of its fields."""
    bindings = Bindings()
    while type(value) is Let or type(value) is Call:
        bindings += value.bindings if type(value) is Let else []
        value = opened(value) if type(value) is Call else value.parts[-1]
    if type(value) is not Apply or value.operation.name != "record":
        return None
    types, fields = dict(zip(whole.type.names, whole.type.parts, strict=False)), {}
    for name, part in zip(value.operation.detail, value.parts, strict=True):
        if type(part) is Var:
            fields[name] = part.local
        else:
            fields[name] = Local(name, types.get(name, UNKNOWN))
            bindings.append((fields[name], part))
    return bindings, fields


def _gains(bindings: Bindings) -> bool:
    """Fields that come of one roll of a number have few outcomes together, and those are better worked out once."""
    rolls = [(local, value) for local, value in bindings if is_random(value)]
    rolled = {local for local, _ in bindings}
    are_separate = len(rolls) > 1 and all([value.free.isdisjoint(rolled) for _, value in rolls])
    return are_separate or any([is_collection(local.type) for local, _ in rolls])
