"""The one record in which every stage reports a mistake."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
lazy from difflib import get_close_matches

from rulesc import limits
from rulesc.source import NOWHERE, Span


class Diagnostic(NamedTuple):
    """A mistake: what is wrong, where, and what to do about it."""

    code: str
    message: str
    span: Span = NOWHERE
    hint: str = ""
    label: str = ""
    notes: tuple[str, ...] = ()
    severity: Literal["error", "warning"] = "error"
    fix: str | None = None
    """Text that mends the mistake when it replaces the span."""

    @property
    def file(self) -> str:
        return self.span.source.name

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.source.position(self.span.start)[1]

    @property
    def end(self) -> tuple[int, int]:
        """The line and column just past the span."""
        return self.span.source.position(max(self.span.start, self.span.end))

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        details = "".join(f"\n  {line}" for line in (self.label, *self.notes, self.hint) if line)
        return f"{place}{self.severity}[{self.code}]: {self.message}{details}"

    def __repr__(self) -> str:
        return f"<Diagnostic {self}>"


class RulesError(Exception):
    """Bad input. `diagnostics` says what is wrong and where."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    @property
    def code(self) -> str:
        return self.diagnostics[0].code

    def at(self, span: Span) -> RulesError:
        """Place an error that was raised by code which knows values but not where they were written."""
        if self.diagnostics[0].span is NOWHERE:
            self.diagnostics[0] = self.diagnostics[0]._replace(span=span)
        return self

    def noting(self, *notes: str) -> RulesError:
        first = self.diagnostics[0]
        self.diagnostics[0] = first._replace(notes=(*first.notes, *notes))
        return self


def error(code: str, message: str, span: Span = NOWHERE, hint: str = "", fix: str | None = None) -> RulesError:
    return RulesError(Diagnostic(code, message, span, hint, fix=fix))


def warning(code: str, message: str, span: Span, hint: str = "") -> Diagnostic:
    return Diagnostic(code, message, span, hint, severity="warning")


def too_deep(span: Span = NOWHERE) -> RulesError:
    """What a RecursionError means to a designer."""
    return error("limit", f"this nests or calls itself past the limit of {limits.CALL_DEPTH:,} deep", span)


def unknown(message: str, name: str, known: Iterable[str], span: Span = NOWHERE, hint: str = "") -> RulesError:
    """An unknown name, with the nearest known one as its fix."""
    similar = {each.casefold(): each for each in sorted(known) if abs(len(each) - len(name)) <= max(3, len(name))}
    # Comparing is quadratic, so a huge namespace is cut down to the names that start alike.
    candidates = [each for each in similar if len(similar) < 500 or each[:2] == name[:2].casefold()][:500]
    nearest = get_close_matches(name.casefold(), candidates, 1, 0.66) if len(name) < 100 else []
    if nearest and similar[nearest[0]] != name:
        return error("unknown-name", message, span, f"did you mean `{similar[nearest[0]]}`?", similar[nearest[0]])
    return error("unknown-name", message, span, hint)


def listing(words: Sequence[str], joiner: str = "and", most: int = 12) -> str:
    """Words as a sentence lists them: `a, b and c`."""
    if len(words) > most:
        return f"{', '.join(words[:most])} {joiner} {len(words) - most:,} more"
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def clipped(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Diagnostics by file and place, each once."""
    distinct = {(each.file, each.span.start, each.code, each.message): each for each in diagnostics}
    return [distinct[key] for key in sorted(distinct)]
