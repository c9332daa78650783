"""The syntax tree. `schemas/ast.schema.json` is generated from these classes and their docstrings."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, dataclass_transform

from rulesc.source import Span

# The pairs are JSON Schema keywords.
type Identifier = Annotated[str, ("pattern", r"^[^\x00-@\[-^`{-\x7f][^\x00-/:-@\[-^`{-\x7f]*$")]
type Digits = Annotated[str, ("pattern", r"^[0-9]+(\.[0-9]+)?%?$")]
type Several[T] = Annotated[list[T], ("minItems", 1)]


@dataclass_transform(field_specifiers=(field,))
def _node[T](cls: type[T]) -> type[T]:
    # Generating comparisons and reprs for every class would double the cost of importing this module.
    return dataclass(eq=False, repr=False)(cls)


@_node
class Node:
    """Anything with a place in the source."""

    span: Span


class Expression(Node):
    """Something that has a value."""


class TypeName(Node):
    """A type as it is written."""


class Die(Node):
    """The kind of die that a dice term rolls."""


@_node
class Number(Expression):
    """A number as written, such as `12`, `8.50` or `65%`. Its digits matter to `~=`."""

    digits: Digits


@_node
class Boolean(Expression):
    """`true` or `false`."""

    value: bool


class Nothing(Expression):
    """`none`."""


@_node
class Words(Expression):
    """Text with nothing in it to evaluate."""

    text: str


@_node
class Text(Expression):
    """Text joined from the values of its parts."""

    parts: list[Expression]


@_node
class Name(Expression):
    """A local name, a constant, a member or a modifier. As a pattern, `_` fits anything."""

    name: Identifier


@_node
class Field(Expression):
    """`subject.name`."""

    subject: Expression
    name: Identifier


@_node
class Index(Expression):
    """`subject[key]`."""

    subject: Expression
    key: Expression


@_node
class Entry(Node):
    """`name: value`, in a record or a call."""

    name: Identifier
    value: Expression


@_node
class Call(Expression):
    """A use of a rule, table, sheet, modifier or built-in function."""

    name: Identifier
    arguments: list[Expression] = field(default_factory=list)
    named: list[Entry] = field(default_factory=list)


@_node
class Unary(Expression):
    """A sign, or `not`."""

    operator: Literal["-", "+", "not"]
    operand: Expression


@_node
class Link(Node):
    """One step of a chain."""

    operator: Literal["+", "-", "*", "/", "//", "mod", "and", "or"]
    operand: Expression


@_node
class Chain(Expression):
    """Operators applied from left to right: `a + b - c`."""

    first: Expression
    links: Several[Link]


@_node
class Comparison(Expression):
    """Two values compared."""

    operator: Literal["==", "!=", "<", "<=", ">", ">=", "~=", "in"]
    left: Expression
    right: Expression


@_node
class Range(Expression):
    """`low..high`, where either end may be open."""

    low: Expression | None = None
    high: Expression | None = None


@_node
class Branch(Node):
    """`if condition then result`."""

    condition: Expression
    result: Expression


@_node
class If(Expression):
    """An `if` with its `else if` branches."""

    branches: Several[Branch]
    otherwise: Expression


@_node
class Arm(Node):
    """`patterns -> result`."""

    patterns: Several[Expression]
    result: Expression


@_node
class Match(Expression):
    """The result of the first arm that fits the subject."""

    subject: Expression
    arms: Several[Arm]


@_node
class Let(Node):
    """A name for a value that is rolled once."""

    name: Identifier
    value: Expression
    type: TypeName | None = None


@_node
class Block(Expression):
    """Some `let` lines and the result that reads them."""

    lets: Several[Let]
    result: Expression


@_node
class ListOf(Expression):
    """`[a, b]`."""

    items: list[Expression]


@_node
class Loop(Node):
    """`for name in source if condition`."""

    name: Identifier
    source: Expression
    condition: Expression | None = None


@_node
class Comprehension(Expression):
    """`[item for name in source]`."""

    item: Expression
    loops: Several[Loop]


@_node
class RecordOf(Expression):
    """`{name: value}`."""

    entries: list[Entry]


@_node
class With(Expression):
    """`subject with modifiers`. `only` sets outer modifiers aside."""

    subject: Expression
    modifiers: Expression
    only: bool = False


@_node
class NumberedDie(Die):
    """A die numbered from 1."""

    sides: Expression


@_node
class NamedDie(Die):
    """`d%`, `dF`, `d66` or `d666`."""

    name: Literal["%", "F", "66", "666"]


@_node
class CustomDie(Die):
    """`d{0, 0, 1, 2}`."""

    faces: Several[Expression]


@_node
class Reroll(Node):
    """`ro` rerolls the faces that fit once, and `rr` until none fits."""

    mode: Literal["ro", "rr"]
    comparison: Literal["=", "<=", ">="]
    face: Expression


@_node
class Explode(Node):
    """Roll again on the faces that fit, or on the highest where no face is given."""

    mode: Literal["!", "!!", "!p", "!o"]
    comparison: Literal["=", "<=", ">="] = "="
    face: Expression | None = None


@_node
class Selection(Node):
    """Keep or drop some of the highest or lowest dice."""

    mode: Literal["kh", "kl", "dh", "dl"]
    count: Expression


@_node
class Dice(Expression):
    """A dice term. With no count it is one die."""

    die: Die
    count: Expression | None = None
    reroll: Reroll | None = None
    explode: Explode | None = None
    minimum: Expression | None = None
    maximum: Expression | None = None
    selections: list[Selection] = field(default_factory=list)
    label: str = ""


@_node
class Group(Expression):
    """`{a, b}kh1`: a pool of totals."""

    items: Several[Expression]
    selections: list[Selection] = field(default_factory=list)


@_node
class NamedType(TypeName):
    """`int`, `Weapon` or `list[int]`."""

    name: Identifier
    arguments: list[TypeName] = field(default_factory=list)


@_node
class RangeType(TypeName):
    """The whole numbers between two ends."""

    low: Expression | None = None
    high: Expression | None = None


@_node
class OptionalType(TypeName):
    """`T?`."""

    item: TypeName


@_node
class Parameter(Node):
    """A parameter, or a field of a sheet or of a record type."""

    name: Identifier
    type: TypeName
    default: Expression | None = None


@_node
class RecordType(TypeName):
    """`{power: int, omen: bool}`."""

    fields: Several[Parameter]


@_node
class Declaration(Node):
    """A top-level item. `allow` lists the warnings that are silenced in it."""

    doc: str = field(default="", kw_only=True)
    allow: list[str] = field(default_factory=list, kw_only=True)


@_node
class Definition(Declaration):
    """A declaration that has a name."""

    name: Identifier
    override: bool = field(default=False, kw_only=True)


@_node
class Const(Definition):
    """A named value that holds no dice."""

    value: Expression
    type: TypeName | None = None


@_node
class Enum(Definition):
    """A type with a few named values."""

    members: Several[Name]


@_node
class Rule(Definition):
    """A function. One with no body must be supplied by an extending ruleset."""

    parameters: list[Parameter] = field(default_factory=list)
    result: TypeName | None = None
    body: Expression | None = None


@_node
class Cell(Node):
    """The text of a table's cell. Its column decides how it is read."""

    text: str


@_node
class Row(Node):
    """One line of a table."""

    cells: Several[Cell]


@_node
class Table(Definition):
    """A lookup by its parameters or its dice, or with neither a type whose values are its rows.

    The first row is the header.
    """

    parameters: list[Parameter] = field(default_factory=list)
    dice: Expression | None = None
    rows: Several[Row] = field(kw_only=True)
    file: Cell | None = field(default=None, kw_only=True, metadata={"stored": False})


@_node
class Require(Node):
    """A constraint on a sheet."""

    condition: Expression
    message: Expression | None = None


@_node
class Sheet(Definition):
    """A kind of character: its fields, derived values and constraints."""

    fields: list[Parameter] = field(default_factory=list)
    lets: list[Let] = field(default_factory=list)
    requires: list[Require] = field(default_factory=list)


@_node
class Effect(Node):
    """A change to one parameter of a rule or table."""

    target: Name
    parameter: Name
    operator: Literal["=", "+=", "-=", "*=", "at least", "at most"]
    value: Expression
    when: Expression | None = None


@_node
class Modifier(Definition):
    """Effects that `with` applies to calls."""

    parameters: list[Parameter] = field(default_factory=list)
    group: Identifier | None = None
    effects: list[Effect] = field(default_factory=list)


@_node
class Character(Definition):
    """A filled-in sheet, as its YAML or JSON file has it."""

    data: dict[str, Any]


@_node
class Expect(Declaration):
    """A claim for the validator to prove."""

    claim: Expression
    loops: list[Loop] = field(default_factory=list)
    rolling: Expression | None = None


@_node
class Extends(Declaration):
    """Names the ruleset to inherit. The loader follows it, so a compiled ruleset holds none."""

    target: str
    is_path: bool


class Broken(Definition):
    """A definition that could not be read. It holds the name, so that its uses raise no further errors."""


@_node
class Layer(Node):
    """The declarations of one ruleset, without those that it inherits."""

    name: str
    declarations: list[Declaration]
    title: str = ""
    version: str = ""


@_node
class Ruleset(Node):
    """A compiled ruleset: the rulesets that it extends, the most distant first, and then itself."""

    language: Literal[1]
    layers: Several[Layer]


def children(node: Node) -> list[Node]:
    """The nodes directly inside a node."""
    found: list[Node] = []
    for value in vars(node).values():
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, list) and value and isinstance(value[0], Node):
            found += value
    return found
