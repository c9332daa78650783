"""The small pieces of HTML that a reference is made of. Users' text passes through `escape` on its way in."""

import html
import re
from collections.abc import Collection, Sequence
from fractions import Fraction

from rulesc.checker.namespace import Namespace
from rulesc.display import decimal, printable
from rulesc.output.grids import Grid
from rulesc.syntax.highlight import highlight


def escape(text: str) -> str:
    return html.escape("\n".join(map(printable, text.replace("\t", "  ").split("\n"))))


def link(name: str, shown: str = "") -> str:
    return f'<a href="#{escape(name)}">{escape(shown or name)}</a>'


def target(names: Namespace, word: str) -> str | None:
    """The definition that a word stands for: its own, or that of the one type which has it as a member."""
    owners = names.owners.get(word, [])
    return word if word in names.symbols else owners[0].name if len(owners) == 1 else None


def _is_field(text: str, start: int, end: int) -> bool:
    """As in `hero.luck` and `{luck: 1}`, but not `1..luck` or `for use in LuckUse: …`."""
    before = text[max(0, start - 3) : start]
    return (before.endswith(".") and not before.endswith("..")) or (
        text.startswith(":", end) and before.strip()[-1:] in "{(,"
    )


def code(text: str, names: Namespace, local: Collection[str] = ()) -> str:
    """Highlighted source in which names link to their definitions, unless a local name hides them."""
    pieces, at = [], 0
    for start, end, kind in highlight(text):
        word = text[start:end]
        pieces.append(escape(text[at:start]))
        if kind != "name":
            pieces.append(f'<span class="{kind}">{escape(word)}</span>')
        elif word not in local and not _is_field(text, start, end):
            pieces.append(link(found, word) if (found := target(names, word)) else escape(word))
        else:
            pieces.append(escape(word))
        at = end
    return "".join(pieces) + escape(text[at:])


def listing(text: str, names: Namespace, local: Collection[str] = ()) -> str:
    """Each line knows its indent, so that on a narrow page it wraps under itself."""
    lines = [
        f'<span class="line" style="--in:{len(line) - len(line.lstrip(" "))}ch">{line}\n</span>'
        for line in code(text, names, local).split("\n")
    ]
    return f"<pre><code>{''.join(lines)}</code></pre>"


def paragraphs(comment: str, names: Namespace, local: Collection[str] = ()) -> str:
    """A comment as prose. Backticks mark code, and nothing else is markup."""
    found = []
    for paragraph in filter(str.strip, re.split(r"\n\s*\n|\n(?=\s*[-*] )", comment)):
        parts = re.split(r"`([^`]+)`", paragraph)
        shown = [f"<code>{code(each, names, local)}</code>" if n % 2 else escape(each) for n, each in enumerate(parts)]
        found.append(f"<p>{''.join(shown)}</p>")
    return "".join(found)


def share_of(size: Fraction, largest: Fraction) -> str:
    return decimal(100 * size / largest, 1) + "%" if largest else "0%"


def table(grid: Grid, bars: Sequence[Fraction] = ()) -> str:
    """A grid whose cells are HTML already, with a bar after each row if there are sizes for them."""
    sides = [' class="right"' if side == ">" else "" for side in grid.alignment]
    head = "".join(f'<th scope="col"{side}>{cell}</th>' for cell, side in zip(grid.header, sides, strict=True))
    # On a phone, each row of a wide table becomes a card whose cells carry their own headings.
    is_wide = len(sides) > 3 and sum(max(map(len, each)) for each in zip(grid.header, *grid.rows, strict=True)) > 44
    attributes = [side + f' data-label="{cell}"' * is_wide for cell, side in zip(grid.header, sides, strict=True)]
    rows = [
        f'<th scope="row"{sides[0]}>{row[0]}</th>'
        + "".join(f"<td{extra}>{cell}</td>" for cell, extra in zip(row[1:], attributes[1:], strict=True))
        for row in grid.rows
    ]
    if largest := max(bars, default=Fraction(0)):
        head += '<td class="bar"></td>'
        drawn = [f'<i style="width:{share_of(size, largest)}"></i>' if size else "" for size in bars]
        rows = [f'{row}<td class="bar">{bar}</td>' for row, bar in zip(rows, drawn, strict=True)]
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    role = "scroll wide" if is_wide else "scroll"
    return f'<div class="{role}"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'
