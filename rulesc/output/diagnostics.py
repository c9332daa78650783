"""Diagnostics for people: the message, the source line with the place marked, and what to do."""

from collections.abc import Callable, Mapping, Sequence

from rulesc.diagnostics import Diagnostic, counted, listing
from rulesc.display import printable
from rulesc.output.grids import width

Paint = Callable[[str, str], str]
"""Gives text a colour, by its role."""

_WIDEST = 140
_COUNTED = {
    "ruleset": "ruleset",
    "book": "book",
    "rule": "rule",
    "table": "table",
    "claim": "claim",
    "character": "sheet",
    "average": "average",
}


def plain(text: str, role: str) -> str:
    return text


def _excerpt(diagnostic: Diagnostic) -> tuple[str, str, str]:
    """The line before the place, the place, and the rest, with a very long line cut down around it."""
    span = diagnostic.span
    line = span.source.line(diagnostic.line)
    start = min(span.start, line.end)
    end = max(start, min(span.end, line.end, start + _WIDEST))
    first = line.start if start - line.start < _WIDEST - 40 else start - 40
    last = min(line.end, max(end, first + _WIDEST))
    text = span.source.text
    parts = "…" * (first > line.start) + text[first:start], text[start:end], text[end:last] + "…" * (last < line.end)
    before, marked, after = (printable(part.replace("\t", "    ")) for part in parts)
    return before, marked, after


def render(diagnostic: Diagnostic, paint: Paint = plain) -> str:
    severity, has_text = diagnostic.severity, bool(diagnostic.span.source.text.strip())
    lines = [paint(f"{severity}[{diagnostic.code}]", severity) + paint(f": {printable(diagnostic.message)}", "message")]
    number = str(diagnostic.line) if has_text else ""
    margin = " " * max(2, len(number))
    if diagnostic.file:
        place = f"{diagnostic.file}:{diagnostic.line}:{diagnostic.column}" if has_text else diagnostic.file
        lines.append(f"{margin}{paint('┌─', 'frame')} {printable(place)}")
    if has_text:
        before, marked, after = _excerpt(diagnostic)
        carets = "^" * max(1, width(marked.rstrip())) + f" {printable(diagnostic.label)}".rstrip()
        lines.append(f"{paint(number.rjust(len(margin)) + '│', 'frame')} {before}{marked}{after}".rstrip())
        lines.append(f"{margin}{paint('│', 'frame')} {' ' * width(before)}{paint(carets, severity)}")
    lines += [
        f"{margin}{paint('=', 'frame')} {printable(line)}" for line in (*diagnostic.notes, diagnostic.hint) if line
    ]
    # A GitHub runner takes `##[…]` anywhere in a log for a command.
    return "\n".join(lines).replace("##[", "##\u200b[")


def summary(counts: Mapping[str, int], diagnostics: Sequence[Diagnostic]) -> str:
    """The closing line: what was checked, and what was found."""
    checked = [counted(counts[kind], noun) for kind, noun in _COUNTED.items() if counts.get(kind)]
    severities = [each.severity for each in diagnostics]
    found = [counted(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
    return f"Checked {listing(checked) or 'nothing'}: {listing(found) or 'no mistakes'}."


def as_json(diagnostic: Diagnostic) -> dict[str, object]:
    end_line, end_column = diagnostic.end
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": diagnostic.file,
        "line": diagnostic.line,
        "column": diagnostic.column,
        "end_line": end_line,
        "end_column": end_column,
        "notes": [note for note in (diagnostic.label, *diagnostic.notes) if note],
        "hint": diagnostic.hint or None,
        "fix": diagnostic.fix,
    }
