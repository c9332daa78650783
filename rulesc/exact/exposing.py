"""Brings each use of a pool into the open, out of the rules, loops and names that hide it."""

from rulesc.exact.face_loops import over_faces, unfiltered
from rulesc.exact.identities import folded, fused, over_each_pool
from rulesc.exact.inlining import Inliner
from rulesc.exact.named_pools import with_join_named, with_kept_dice_named, with_own_source, with_sizes
from rulesc.exact.opposed import Opposed, with_opposed
from rulesc.exact.readings import selection_of
from rulesc.exact.records import taken_apart
from rulesc.exact.sinking import sink, vanishes
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import flat_let, holds_whole_numbers, is_collection, is_plain_list, may_skip
from rulesc.exact.together import passage
from rulesc.exact.totals import add_up_early
from rulesc.ir import operations
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Call,
    Const,
    Each,
    Let,
    Local,
    Node,
    Switch,
    Under,
    Var,
    is_operation,
    let,
    substitute,
    walk,
)
from rulesc.types import POOL, UNKNOWN

_MOST_UNROLLED = 40


class Exposer(Inliner):
    def expose(self, node: Node, pools: frozenset[Local]) -> Node:
        """`pools` are the variables in scope that hold a rolled pool or list."""
        if not node.parts and type(node) is not Call:
            return node
        if type(node) in (Under, Opposed) or not (is_random(node) or node.free & pools):
            return node
        if type(node) is Let:
            opened = with_sizes(node) or taken_apart(node, self.opened) or with_join_named(node)
            if opened := opened or self._with_view_opened(node, pools):
                return self.expose(opened, pools)
            placed = with_opposed(
                node, lambda part: self._let(part, pools) if type(part) is Let else self.expose(part, pools)
            )
            return self.expose(placed, pools) if placed else self._let(node, pools)
        if type(node) is Apply and node.parts and type(node.parts[0]) is Each:
            node = node.rebuilt([fused(node.parts[0]), *node.parts[1:]])
        if apart := over_each_pool(node, pools):
            return self.expose(apart, pools)
        if pools and (match := over_faces(node, Local())) and match.source.free <= pools:
            return node
        if type(node) is Call and self._takes_pool(node, pools) and (body := self.opened(node)):
            return self.expose(body, pools)
        if is_operation(node, "total") and is_operation(field := node.parts[0], "field") and is_random(field):
            whole = Local()
            return self._let(Let([(whole, field.parts[0])], node.rebuilt([field.rebuilt([Var(whole)])])), pools)
        if is_operation(node, "field") and is_random(node):
            whole = Local()
            if opened := taken_apart(Let([(whole, node.parts[0])], node.rebuilt([Var(whole)])), self.opened):
                return self.expose(opened, pools)
        if type(node) is Each and type(source := node.parts[0]) is Const and node.parts[1].free & pools:
            body = node.parts[1]
            passages = filter(None, [passage(each, Local(), frozenset(node.locals)) for each in walk(body)])
            is_passage = any([match.source.free <= pools for match in passages])
            if len(source.value) <= _MOST_UNROLLED and not is_passage and self.may_copy(body, len(source.value)):
                items = [
                    self.expose(folded(substitute(body, {node.locals[0]: Const(item)})), pools) for item in source.value
                ]
                return Apply(operations.LIST, items, node.span)
        node = node.rebuilt([self.expose(part, pools) for part in node.parts])
        if (pools or type(node) is Each) and (apart := self._over_each_choice(node, pools)):
            return self.expose(apart, pools)
        if type(node) is Apply and node.operation.function is sum and is_plain_list(node.parts[0]):
            return Apply(operations.ADD_ALL, node.parts[0].parts, node.span)
        return node

    def _takes_pool(self, call: Call, pools: frozenset[Local]) -> bool:
        pairs = zip(call.function.parameters, call.parts, strict=True)
        return any(is_collection(local.type) and (is_random(part) or part.free & pools) for local, part in pairs)

    def _over_each_choice(self, node: Node, pools: frozenset[Local]) -> Node | None:
        """What is read of one of several named pools, or of each in a written list, is read of each by itself."""
        source = node.parts[0] if type(node) in (Apply, Each) else node
        if type(node) is Each and node.locals[0].type == POOL and is_plain_list(source) and not may_skip(node.parts[1]):
            items = [substitute(Let([(node.locals[0], pool)], node.parts[1]), {}) for pool in source.parts]
            return Apply(operations.LIST, items, node.span) if self.may_copy(node.parts[1], len(items)) else None
        if source is node or type(source) is not Switch or not _is_view(source, pools):
            return None
        if not self.may_copy(node, len(source.parts)):
            return None
        choices = [substitute(node.rebuilt([choice, *node.parts[1:]]), {}) for choice in source.parts[1:]]
        return source.rebuilt([source.parts[0], *choices])

    def _with_view_opened(self, node: Let, pools: frozenset[Local]) -> Node | None:
        """Puts a named list or pool that is made from others in the places where it is read."""
        for position, (local, value) in enumerate(node.bindings):
            if local.type == POOL and type(value) is Call and self._takes_pool(value, pools):
                value = self.opened(value) or value
            is_joined_later = type(value) is Let and is_operation(value.parts[-1], "pool")
            if not is_joined_later and type(value) is not Each and not is_operation(value, "pool", "highest", "lowest"):
                continue
            before, rest = node.bindings[:position], let(node.bindings[position + 1 :], node.parts[-1])
            if type(value) is Let:
                return flat_let([*before, *value.bindings, (local, value.parts[-1])], rest)
            if is_operation(value, "pool") and (joined := self._joined(before, local, value, rest)):
                return joined
            parts = before, local, value, rest
            if moved := with_kept_dice_named(*parts) or with_own_source(*parts):
                return moved
            if _is_worth_repeating(value) and self.may_copy(value, 4):
                return flat_let(before, substitute(rest, {local: value}))
            if vanishes(local, value, rest):
                return flat_let(before, sink(local, value, rest))
        return None

    def _joined(self, before: Bindings, local: Local, value: Node, rest: Node) -> Node | None:
        """Joined pools take in the rolls that nothing else reads. If one is read elsewhere too, all are read apart."""
        named = [part.local for part in value.parts if type(part) is Var]
        others = [*[roll for _, roll in before], *[part for part in value.parts if type(part) is not Var]]
        elsewhere = rest.free.union(*[each.free for each in others])
        own = {
            each: roll for each, roll in before if is_random(roll) and named.count(each) == 1 and each not in elsewhere
        }
        shared = {each for part in value.parts if not is_random(part) for each in part.free - own.keys()}
        if not any([is_collection(each.type) for each in shared]):
            kept = [binding for binding in before if binding[0] not in own]
            return flat_let([*kept, (local, substitute(value, own))], rest) if own else None
        rolls: Bindings = [(Local("", POOL), part) for part in value.parts if is_random(part) or can_fail(part)]
        view = value.rebuilt([next((Var(name) for name, roll in rolls if roll is part), part) for part in value.parts])
        return flat_let([*before, *rolls], substitute(rest, {local: view})) if self.may_copy(view, 4) else None

    def _let(self, node: Let, pools: frozenset[Local]) -> Node:
        for position, (local, value) in enumerate(node.bindings):
            if (local.type == UNKNOWN or POOL in local.type.parts) and is_random(value):
                rest = let(node.bindings[position + 1 :], node.parts[-1])
                local, value, rest = add_up_early(local, value, rest, self.opened)
                node = Let([*node.bindings[:position], (local, value)], rest)
                break
        bindings: list[tuple[Local, Node]] = []
        aliases: dict[Local, Node] = {}
        for local, value in node.bindings:
            value = self.expose(_with_aliases(value, aliases) if value.free & aliases.keys() else value, pools)
            if type(value) in (Var, Const) or (_is_view(value, pools) and self.may_copy(value, 4)):
                aliases[local] = value
                continue
            bindings.append((local, value))
            if is_collection(local.type) and is_random(value):
                pools |= {local}
        body = _with_aliases(node.parts[-1], aliases) if aliases else node.parts[-1]
        return let(bindings, self.expose(body, pools))


def _with_aliases(node: Node, aliases: dict[Local, Node]) -> Node:
    node = substitute(node, aliases)
    return unfiltered(node) if Each in map(type, aliases.values()) else node


def _is_worth_repeating(value: Node) -> bool:
    """A list of the faces that a pool shows is."""
    if type(value) is not Each or is_random(value) or can_fail(value):
        return False
    return type(value.parts[0]) is Const and any(holds_whole_numbers(each.type) for each in value.free)


def _is_view(node: Node, pools: frozenset[Local]) -> bool:
    """Whether a node only picks from a pool, and cannot fail, so that it may be repeated wherever it is used."""
    if type(node) is Var:
        return node.local in pools
    if type(node) is Switch:
        selector, *choices = node.parts
        return not is_random(selector) and not can_fail(selector) and all(_is_view(each, pools) for each in choices)
    if type(node) is Each:
        return not is_random(node.parts[1]) and not can_fail(node.parts[1]) and _is_view(node.parts[0], pools)
    kept = selection_of(node) if type(node) is Apply else None
    return (
        kept is not None and all(type(n) is Const and n.value >= 0 for _, n in kept) and _is_view(node.parts[0], pools)
    )
