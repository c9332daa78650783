"""Turns the events of a roll into a tree for JSON, or into lines that a player can follow.

A roll records as little as it can: `(throw, faces, stories)`, `(function, arguments)` and then `(None, result)`
around a call, and `(note, operands, result)` for a table's row or a modifier's effects.
"""

from collections.abc import Sequence
from typing import Any

from rulesc.diagnostics import clipped
from rulesc.display import printable, show, to_json
from rulesc.ir.dice import Throw, dropped, spell_throw, tell_dice
from rulesc.ir.nodes import Function
from rulesc.values import Pool, Record, Unrolled, Value

Events = Sequence[tuple[Any, ...]]
_DEEPEST_INDENT = 20


def brief(value: Value) -> str:
    """A whole sheet would drown the roll, so it goes by its name. A pool shows its dice, which a rule may read."""
    if isinstance(value, Record) and value.sheet:
        return value["name"] if type(value.get("name")) is str and value["name"] else f"{value.sheet}(…)"
    if isinstance(value, Pool) and len(value) > 1:
        return f"{show(value)} ({clipped(' + '.join(map(show, value)), 120)})"
    return clipped(show(value), 120)


def _is_default(function: Function, position: int, value: Value) -> bool:
    default = function.defaults.get(position)
    return default is not None and (default == (str(value),) if isinstance(value, Unrolled) else default == value)


def _heading(function: Function, arguments: Sequence[Value]) -> str:
    shown = [
        f"{local.name}: {brief(value)}"
        for position, (local, value) in enumerate(zip(function.parameters, arguments, strict=True))
        if not _is_default(function, position, value)
    ]
    return f"{function.name}({', '.join(shown)})"


def as_lines(events: Events) -> list[str]:
    lines: list[str] = []
    open_calls: list[int] = []
    indent = ""
    for event in events:
        head = event[0]
        if type(head) is Throw:
            lines.append(f"{indent}{spell_throw(head)}: {tell_dice(event[1], head.selections, event[2])}")
            continue
        if head is None:
            lines[open_calls.pop()] += f" → {brief(event[1])}"
        elif type(head) is Function:
            open_calls.append(len(lines))
            lines.append(indent + _heading(head, event[1]))
        else:
            lines += [indent + line for line in head(event[1], event[2])]
        indent = "  " * min(len(open_calls), _DEEPEST_INDENT)
    return lines if "".join(lines).isprintable() else list(map(printable, lines))


def as_tree(events: Events) -> list[dict[str, Any]]:
    levels: list[list[dict[str, Any]]] = [[]]
    for event in events:
        head = event[0]
        if type(head) is Throw:
            levels[-1].append(_dice_step(*event))
        elif head is None:
            steps = levels.pop()
            levels[-1][-1].update(value=to_json(event[1]), steps=steps)
        elif type(head) is Function:
            arguments = {
                local.name: brief(value) if isinstance(value, Record) and value.sheet else to_json(value)
                for local, value in zip(head.parameters, event[1], strict=True)
            }
            levels[-1].append({"kind": "call", "name": head.name, "arguments": arguments})
            levels.append([])
        else:
            levels[-1] += [{"kind": "note", "text": line} for line in head(event[1], event[2])]
    return levels[0]


def _dice_step(throw: Throw, faces: list[int], stories: dict[int, str] | None) -> dict[str, Any]:
    left_out = set(dropped(faces, throw.selections))
    dice: list[dict[str, Any]] = [{"value": face, "kept": place not in left_out} for place, face in enumerate(faces)]
    for position, story in (stories or {}).items():
        dice[position]["story"] = story
    return {"kind": "dice", "term": str(throw), "dice": dice, "value": sum(die["value"] for die in dice if die["kept"])}
