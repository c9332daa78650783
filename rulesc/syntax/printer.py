"""Writes a syntax tree as the language spells it, on one line."""

from collections.abc import Sequence

from rulesc.syntax import ast

WITH, CHOICE, OR, AND, NOT, COMPARISON, RANGE, SUM, PRODUCT, SIGN, ATOM = range(11)
LEVELS = {"or": OR, "and": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "//": PRODUCT, "mod": PRODUCT}
_ESCAPED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "{": "{{", "}": "}}"})


def unparse(node: ast.Node, tightness: int = WITH) -> str:
    """The text of a node, in brackets if it binds more loosely than its place needs."""
    text, level = _expression(node) if isinstance(node, ast.Expression) else (_part(node), ATOM)
    return f"({text})" if level < tightness else text


def _commas(nodes: Sequence[ast.Node], tightness: int = WITH) -> str:
    return ", ".join([unparse(node, tightness) for node in nodes])


def _if_any(prefix: str, node: ast.Node | None, tightness: int = WITH) -> str:
    return "" if node is None else prefix + unparse(node, tightness)


def _expression(node: ast.Expression) -> tuple[str, int]:
    match node:
        case ast.Chain(_, first, links):
            level = LEVELS[links[0].operator]
            text = unparse(first, level)
            for link in links:
                if LEVELS[link.operator] > level:
                    text = f"({text})"
                level = LEVELS[link.operator]
                text += f" {link.operator} {unparse(link.operand, level + 1)}"
            return text, level
        case ast.Unary(_, "not", operand):
            return f"not {unparse(operand, NOT)}", NOT
        case ast.Unary(_, sign, operand):
            return sign + unparse(operand, SIGN), SIGN
        case ast.Comparison(_, operator, left, right):
            return f"{unparse(left, RANGE)} {operator} {unparse(right, RANGE)}", COMPARISON
        case ast.Range(_, low, high):
            return f"{_if_any('', low, SUM)}..{_if_any('', high, SUM)}", RANGE
        case ast.If(_, branches, otherwise):
            return " else ".join([*map(unparse, branches), unparse(otherwise, CHOICE)]), CHOICE
        case ast.With(_, subject, modifiers, only):
            return f"{unparse(subject)} with {'only ' if only else ''}{unparse(modifiers, CHOICE)}", WITH
    return _atom(node), ATOM


def _atom(node: ast.Expression) -> str:
    match node:
        case ast.Number(_, text) | ast.Name(_, text):
            return text
        case ast.Dice():
            return _dice(node)
        case ast.Boolean(_, value):
            return "true" if value else "false"
        case ast.Words() | ast.Text():
            parts = node.parts if isinstance(node, ast.Text) else [node]
            return '"' + "".join([_text_part(part) for part in parts]) + '"'
        case ast.Field(_, subject, name):
            return f"{unparse(subject, ATOM)}.{name}"
        case ast.Index(_, subject, key):
            return f"{unparse(subject, ATOM)}[{unparse(key)}]"
        case ast.Call(_, name, [ast.Comprehension() as sole], []):
            return f"{name}({unparse(sole)[1:-1]})"
        case ast.Call(_, name, arguments, named):
            return f"{name}({_commas([*arguments, *named])})"
        case ast.Match(_, subject, arms):
            return f"match {unparse(subject)} {{ {'; '.join([unparse(arm) for arm in arms])} }}"
        case ast.Block(_, lets, result):
            return f"{{ {'; '.join([unparse(line) for line in (*lets, result)])} }}"
        case ast.ListOf(_, items):
            return f"[{_commas(items)}]"
        case ast.Comprehension(_, item, loops):
            return f"[{' '.join([unparse(part) for part in (item, *loops)])}]"
        case ast.RecordOf(_, entries):
            return f"{{{_commas(entries)}}}"
        case ast.Group(_, items, selections):
            return f"{{{_commas(items)}}}{''.join(map(unparse, selections))}"
    return "none"


def _text_part(part: ast.Expression) -> str:
    if isinstance(part, ast.Words):
        return part.text.translate(_ESCAPED)
    text = unparse(part)
    return f"{{ {text} }}" if text.startswith("{") else f"{{{text}}}"


def _in_dice(prefix: str, node: ast.Expression | None) -> str:
    if node is None:
        return ""
    return prefix + (node.digits if isinstance(node, ast.Number) and node.digits.isdigit() else f"({unparse(node)})")


def _dice(node: ast.Dice) -> str:
    text = _in_dice("", node.count) + "d" + unparse(node.die)
    for trigger in (node.reroll, node.explode):
        if trigger:
            text += trigger.mode + _in_dice("" if trigger.comparison == "=" else trigger.comparison, trigger.face)
    text += _in_dice("min", node.minimum) + _in_dice("max", node.maximum) + "".join(map(unparse, node.selections))
    return f"{text}[{node.label}]" if node.label else text


def _part(node: ast.Node) -> str:
    match node:
        case ast.NumberedDie(_, sides):
            text = _in_dice("", sides)
            return f"({text})" if text in ("66", "666") else text
        case ast.NamedDie(_, name):
            return name
        case ast.CustomDie(_, faces):
            return f"{{{_commas(faces)}}}"
        case ast.Selection(_, mode, count):
            return _in_dice(mode, count)
        case ast.Entry(_, name, value):
            return f"{name}: {unparse(value)}"
        case ast.Branch(_, condition, result):
            return f"if {unparse(condition)} then {unparse(result)}"
        case ast.Arm(_, patterns, result):
            return f"{_commas(patterns, RANGE)} -> {unparse(result)}"
        case ast.Let(_, name, value, type_):
            return f"let {name}{_if_any(': ', type_)} = {unparse(value)}"
        case ast.Loop(_, name, source, condition):
            return f"for {name} in {unparse(source, OR)}{_if_any(' if ', condition, OR)}"
        case ast.Parameter(_, name, type_, default):
            return f"{name}: {unparse(type_)}{_if_any(' = ', default)}"
        case ast.NamedType(_, name, arguments):
            return f"{name}[{_commas(arguments)}]" if arguments else name
        case ast.RangeType(_, low, high):
            return f"{_if_any('', low)}..{_if_any('', high)}"
        case ast.OptionalType(_, item):
            return f"{unparse(item)}?"
        case ast.RecordType(_, fields):
            return f"{{{_commas(fields)}}}"
        case ast.Require(_, condition, message):
            return f"require {unparse(condition)}{_if_any(' else ', message)}"
        case ast.Effect(_, target, parameter, operator, value, when):
            return f"{target.name}.{parameter.name} {operator} {unparse(value)}{_if_any(' when ', when)}"
        case ast.Expect(_, claim, loops, rolling):
            prefix = "".join(f"{unparse(loop)}: " for loop in loops)
            return f"expect {prefix}{unparse(claim)}{_if_any(' rolling ', rolling)}"
    assert isinstance(node, ast.Definition)
    return heading(node)


def heading(node: ast.Definition) -> str:
    """The line that introduces a definition: its keyword, name and parameters."""
    match node:
        case ast.Const(_, name, value, type_):
            return f"const {name}{_if_any(': ', type_)} = {unparse(value)}"
        case ast.Enum(_, name, members):
            return f"enum {name} {{ {_commas(members)} }}"
        case ast.Rule(_, name, parameters, result):
            return f"rule {name}({_commas(parameters)}){_if_any(' -> ', result)}"
        case ast.Table(_, name, parameters, dice):
            keys = _commas([dice] if dice else parameters)
            return f"table {name}({keys})" if keys else f"table {name}"
        case ast.Modifier(_, name, parameters, group):
            return (
                f"modifier {name}{f'({_commas(parameters)})' if parameters else ''}{f' group {group}' if group else ''}"
            )
        case ast.Sheet(_, name):
            return f"sheet {name}"
    return node.name


def definition_text(node: ast.Definition) -> str:
    """A whole definition, for one that has no source to quote."""
    lines: list[str] = []
    match node:
        case ast.Rule(body=ast.Expression() as body):
            return f"{heading(node)} = {unparse(body)}"
        case ast.Table():
            lines = ["| " + " | ".join(cell.text.replace("|", "\\|") for cell in row.cells) + " |" for row in node.rows]
            lines.insert(1, "|" + "---|" * len(node.rows[0].cells))
        case ast.Sheet():
            lines = [unparse(line) for line in (*node.fields, *node.lets, *node.requires)]
        case ast.Modifier():
            lines = [unparse(effect) for effect in node.effects]
        case _:
            return heading(node)
    return heading(node) + " {\n" + "".join(f"  {line}\n" for line in lines) + "}"
