"""Undoes what spreadsheets add to a table: titles, margins, repeated headers and local ways to write numbers."""

import re
from itertools import pairwise

from rulesc.diagnostics import RulesError, clipped, error
from rulesc.syntax import ast
from rulesc.syntax.cells import is_empty, read_number, split_header

_SIGN = "[-+−–]?"
_EITHER_WAY = rf"{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}"
_COMMA_STYLE = (
    rf"{_SIGN}(?:[0-9]{{1,3}}(?:[.\s][0-9]{{3}})+|[0-9]+),[0-9]+\s?%?"  # 1,5 and 1.200,5
    rf"|{_SIGN}[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}}){{2,}}"  # 1.200.000
)
_POINT_STYLE = rf"{_SIGN}[0-9,]*\.[0-9]+\s?%?|{_SIGN}[1-9][0-9]{{0,2}}(?:,[0-9]{{3}}){{2,}}"
_MOST_TITLES = 20


def without_margins(rows: list[ast.Row]) -> list[ast.Row]:
    """Without the titles above the header, repeats of the header, and columns that are empty throughout."""
    if not rows:
        return []
    header, *body = rows[_header_position(rows) :]
    rows = [header, *[row for row in body if _texts(row) != _texts(header)]]
    used = {position for row in rows for position in _filled(row)}
    return [ast.Row(row.span, [cell for position, cell in enumerate(row.cells) if position in used]) for row in rows]


def _texts(row: ast.Row) -> list[str]:
    return [cell.text for cell in row.cells]


def _filled(row: ast.Row) -> list[int]:
    return [position for position, cell in enumerate(row.cells) if cell.text]


def _starts_with_number(cell: ast.Cell) -> bool:
    """`2d6` does not count, since it heads the keys of a table."""
    return bool(re.match(rf"{_SIGN}[0-9]++(?![dD])", cell.text))


def _is_worded(row: ast.Row) -> bool:
    return not any(map(_starts_with_number, row.cells))


def _header_position(rows: list[ast.Row]) -> int:
    top = rows[: _MOST_TITLES + 2]
    wide = [position for position, row in enumerate(top) if len(_filled(row)) > 1]
    if not wide or (len(wide) == 1 and wide[0] > 1):
        # A table of one column, perhaps with a comma that should have been quoted.
        _refuse_doubtful_title(rows)
        return 0
    first = wide[0]
    # Above two columns of data, a lone cell is a header that lacks its other name.
    if first and all(len(_filled(row)) <= 2 for row in top) and not _is_worded(top[first]):
        return first - 1
    # A title with a comma in it has several cells, but stops short of the header's last column.
    longest = max(wide, key=lambda position: _filled(top[position])[-1])
    return longest if _heads_numbers(top[longest], top[longest + 1 :]) else first


def _heads_numbers(row: ast.Row, below: list[ast.Row]) -> bool:
    """Whether a row has words above a column of numbers or keys, as a header has and a row of data has not."""
    columns = zip(*[each.cells for each in below], strict=False)
    return _is_worded(row) and any(all(_starts_with_number(cell) for cell in column) for column in columns)


def _refuse_doubtful_title(rows: list[ast.Row]) -> None:
    gaps = [below.span.line - row.span.line for row, below in pairwise(rows[:3])]
    if len(gaps) == 2 and gaps[0] > gaps[1]:
        hint = "remove this line if it is a title, or else the empty line under it"
        raise error("bad-table", "in a table of one column, this may be a title or the header", rows[0].span, hint)


def refuse_totals(rows: list[ast.Row]) -> None:
    """In a named table, a row of sums would pass for one more member."""
    header, *body = rows
    if len(body) < 3 or not re.fullmatch(r"(?i)(grand )?totals?:?|sum:?", body[-1].cells[0].text):
        return
    for column in range(1, min(len(row.cells) for row in rows)):
        *parts, total = [read_number(row.cells[column].text) for row in body]
        if total and total == sum(part or 0 for part in parts):
            message = f"this row adds up `{clipped(header.cells[column].text)}`, and is no member of the table"
            raise error("bad-table", message, body[-1].span, "remove it, or rename it if it is a member")


def _stated_type(header: ast.Cell) -> str:
    return split_header(header.text)[1].lower().rstrip("?")


def _number_columns(rows: list[ast.Row], first: int) -> list[tuple[ast.Cell, list[ast.Cell]]]:
    """The header and filled cells of each column of numbers. Elsewhere `1,5` is text or a list, and is left alone."""
    header, *body = rows
    found = []
    for position, heading in list(enumerate(header.cells))[first:]:
        column = [row.cells[position] for row in body if position < len(row.cells)]
        filled = [cell for cell in column if not is_empty(cell.text)]
        if stated := _stated_type(heading):
            holds_numbers = stated in ("int", "num") or ".." in stated
        else:
            holds_numbers = all(_is_number(cell.text) for cell in filled)
        if holds_numbers:
            found.append((heading, filled))
    return found


def _is_number(text: str) -> bool:
    return text.isdigit() or bool(re.fullmatch(_COMMA_STYLE, text)) or read_number(text) is not None


def read_decimal_commas(rows: list[ast.Row], first_column: int, delimiter: str) -> None:
    """Rewrites `1,5` as 1.5. Whether `1.200` and `1,200` are whole is told by the other numbers in the file."""
    doubtful, commas, points = [], [], []
    for heading, cells in _number_columns(rows, first_column):
        for cell in cells:
            if re.fullmatch(_EITHER_WAY, cell.text):
                doubtful.append(cell)
            elif re.fullmatch(_POINT_STYLE, cell.text):
                points.append(cell)
            elif re.fullmatch(_COMMA_STYLE, cell.text):
                if delimiter == "," and not _stated_type(heading):
                    raise _number_or_text(cell, heading)
                commas.append(cell)
    # With nothing to go by, only semicolons hint at decimal commas.
    if doubtful and ((commas and points) or (delimiter == ";" and not commas and not points)):
        raise _whole_or_fraction(doubtful[0])
    for cell in commas + (doubtful if commas else []):
        cell.text = cell.text.replace(".", "").replace(",", ".")


def _number_or_text(cell: ast.Cell, heading: ast.Cell) -> RulesError:
    name = clipped(heading.text)
    hint = f"state the column's type in its header: `{name}: num` or `{name}: text`"
    return error("ambiguous-number", f"`{clipped(cell.text)}` may be a number or text", cell.span, hint)


def _whole_or_fraction(cell: ast.Cell) -> RulesError:
    whole, fraction = re.sub("[.,]", "", cell.text), cell.text.replace(",", ".") + "0"
    message = f"`{cell.text}` may be a whole number or a fraction, and the rest of the file does not tell which"
    return error("ambiguous-number", message, cell.span, f"write `{whole}` or `{fraction}`")
