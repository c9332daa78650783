"""Finds the tables in a printed grid: its header, its columns of keys, its folds and its parts."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from rulesc.books.headers import Heading, read_heading
from rulesc.books.keys import extent, is_ladder, respell
from rulesc.books.lookups import plain_table
from rulesc.books.model import BookRow, BookTable, Grid
from rulesc.syntax import ast
from rulesc.syntax.cells import is_empty

Line = list[ast.Cell]
_MOST_TITLES = 6
_ELLIPSES = ("...", "…", "⋮", "etc.")


@dataclass
class _Run:
    """Rows under one heading, which may be only a part of a table."""

    table: BookTable
    heading: Heading
    grid: Grid
    is_doubtful: bool
    """Whether the column could as well hold amounts, as damage does."""

    @property
    def extents(self) -> list[tuple[int, int]]:
        return _extents(row.key for row in self.table.rows)


def tables_in(grids: Iterable[Grid]) -> list[BookTable]:
    read: list[tuple[Grid, list[_Run]]] = []
    recent: list[_Run] = []
    for grid in map(_squared, grids):
        own = []
        for run in _runs(grid) or _runs(_turned(grid)) or _headless_run(grid, recent):
            if earlier := next((each for each in reversed(recent) if _continues(each, run)), None):
                _join(earlier.table, run.table)
            else:
                own.append(run)
                recent = [*recent[-7:], run]
            if earlier and earlier.grid is not run.grid:
                grid = Grid(grid.title, grid.span, [])
        read.append((grid, own))
    tables = []
    for grid, runs in read:
        rolled = [_finished(run) for run in runs if _is_rolled(run)]
        tables += rolled or ([plain] if (plain := plain_table(grid)) else [])
    return tables


def _extents(cells: Iterable[ast.Cell]) -> list[tuple[int, int]]:
    return [found for cell in cells if (found := extent(cell.text))]


def _squared(grid: Grid) -> Grid:
    """Without empty rows and columns, and with every row as long as the longest."""
    rows = [row for row in grid.rows if any(cell.text for cell in row)]
    used = sorted({position for row in rows for position, cell in enumerate(row) if cell.text})
    for number, row in enumerate(rows):
        if len(row) != len(used) or used[-1] >= len(row):
            rows[number] = [row[each] if each < len(row) else ast.Cell(row[-1].span, "") for each in used]
    return Grid(grid.title, grid.span, rows)


def _turned(grid: Grid) -> Grid:
    """A table whose keys run along its first row, turned upright."""
    top = grid.rows[0] if grid.rows else []
    is_across = len(top) > 2 and len(_extents(top[1:])) == len(top) - 1 and not _extents(row[0] for row in grid.rows)
    return Grid(grid.title, grid.span, [list(each) for each in zip(*grid.rows, strict=True)] if is_across else [])


def _is_lone(row: Line) -> bool:
    return len({id(cell) for cell in row if cell.text}) == 1


def _runs(grid: Grid) -> list[_Run]:
    headers = []
    for position, row in enumerate(grid.rows[:_MOST_TITLES]):
        if extent(row[0].text):
            break
        if any(read_heading(cell.text) for cell in row):
            headers.append(position)
    for position in reversed(headers):
        header, body = grid.rows[position], grid.rows[position + 1 :]
        is_title = _is_lone(header) and bool(header[0].text)
        if is_title and body:
            # The dice stand in a title, perhaps above the names of the columns.
            names = [ast.Cell(cell.span, "") for cell in header] if extent(body[0][0].text) else body.pop(0)
            header = [header[0], *names[1:]]
        if (keys := _key_columns(header, body)) and not _is_nested(keys, body):
            titles = [row[0].text for row in grid.rows[:position] if _is_lone(row) and row[0].text]
            grid.title = titles[0] if titles else grid.title
            runs = [
                run
                for column in keys
                for part in _subtables(Grid(grid.title, grid.span, body), column, keys[column])
                for run in _column_runs(part, header, column, keys)
            ]
            for run in runs:
                run.grid = grid
                run.is_doubtful |= is_title and not run.heading.is_bare
            return runs
    return []


def _repeats(cells: Iterable[ast.Cell]) -> bool:
    keys = [cell.text for cell in cells if extent(cell.text)]
    return len(keys) > 3 and 3 * len(set(keys)) < 2 * len(keys)


def _is_nested(keys: dict[int, Heading], body: list[Line]) -> bool:
    """Whether one die picks a group of rows, and the die beside it a row of that group."""
    return any(column - 1 in keys and _repeats(row[column] for row in body) for column in keys)


def _key_columns(header: Line, body: list[Line]) -> dict[int, Heading]:
    found: dict[int, Heading] = {}
    last, reached = None, 0
    full = [row for row in body if not _is_lone(row)] or body
    for column, cell in enumerate(header):
        heading = read_heading(cell.text)
        if not heading and (not last or column - 1 in found or reached >= last.high):
            continue
        cells = [row[column] for row in full if not is_empty(row[column].text)]
        extents = _extents(cells)
        is_spanned = column > 0 and all(row[column] is row[column - 1] for row in full)
        if not extents or 2 * len(extents) < len(cells) or is_spanned:
            continue
        # The second half of a folded table often has no header of its own.
        is_fold = column + 1 < len(header) and (extents[0][0] == reached + 1 or (not cell.text and _ascends(extents)))
        if chosen := heading or (last if is_fold else None):
            found[column], last, reached = chosen, chosen, max(extents)[1]
    return found


def _ascends(extents: list[tuple[int, int]]) -> bool:
    return extents[0][0] > 1 and all(one[1] < other[0] for one, other in pairwise(extents))


def _result_columns(column: int, keys: dict[int, Heading], width: int) -> list[int]:
    """Columns of keys that stand side by side share their results."""
    others = [each for each in range(width) if each not in keys]
    if max(keys) - min(keys) < len(keys):
        return others
    step, found = (-1 if width - 1 in keys and 0 not in keys else 1), []
    for each in range(column, width if step > 0 else -1, step):
        if each not in keys:
            found.append(each)
        elif found:
            break
    return sorted(found)


def _subtables(body: Grid, column: int, heading: Heading) -> list[Grid]:
    """The outer rows, then each whole table that is printed under one of them, for a second roll of the same dice."""
    outer: list[Line] = []
    inner: list[Grid] = []
    rows = outer
    for row in body.rows:
        found = extent(row[column].text)
        if found and found[0] == heading.low and rows is outer and outer and extent(outer[-1][column].text):
            name = next((cell.text for cell in outer[-1][column + 1 :]), "")
            inner.append(Grid(f"{body.title} {name}".strip(), body.span, rows := []))
        rows.append(row)
        if found and found[1] == heading.high:
            rows = outer
    keys = _extents(row[column] for row in outer)
    is_whole = len(keys) > 1 and keys[-1][1] == heading.high and all(a[1] + 1 == b[0] for a, b in pairwise(keys))
    # Tables that merely follow one another have no outer row after the first of them.
    if inner and is_whole and inner[0].rows[0][column].span.start < outer[-1][column].span.start:
        return [Grid(body.title, body.span, outer), *inner]
    return [body]


def _column_runs(grid: Grid, header: Line, column: int, keys: dict[int, Heading]) -> list[_Run]:
    """A new run starts under a repeated header, and where the keys start again under a subheading or after the top."""
    columns = _result_columns(column, keys, len(header))
    is_shared = column - 1 in keys or column + 1 in keys
    heading, title, is_new, aside = keys[column], grid.title, True, None
    runs: list[_Run] = []
    rows: list[BookRow] = []
    for row in grid.rows:
        key = row[column]
        results = [ast.Cell(key.span, "") if each and row[each] is row[each - 1] else row[each] for each in columns]
        if not key.text or (rows and key is rows[-1].key):
            if rows and not is_shared:
                _run_on(rows[-1], results)
            aside = next((cell for cell in row if cell.text), None) if _is_lone(row) else aside
        elif (found := extent(key.text)) and not (len(row) > 1 and row[0] is row[-1]):
            if rows and found[0] <= (extent(rows[0].key.text) or found)[0] and (aside or _ends(rows, heading)):
                is_new, title = True, f"{grid.title} {aside.text if aside else ''}".strip()
                rows[:] = [each for each in rows if each.key is not aside or extent(aside.text)]
            if is_new:
                rows = []
                table = BookTable(title, grid.span, header[column], [header[each].text for each in columns], rows)
                runs.append(_Run(table, heading, grid, 0 not in keys or is_shared))
            rows.append(BookRow(key, results))
            is_new, aside = False, None
        elif (again := read_heading(key.text)) and again.is_bare:
            heading, header, is_new = again, row, True
        elif not is_empty(key.text):
            aside = key
            if rows and (not _is_lone(row) or key.text in _ELLIPSES):
                rows.append(BookRow(key, results))
            elif not rows and is_shared:
                title = f"{grid.title} {key.text}".strip()
    return runs


def _ends(rows: list[BookRow], heading: Heading) -> bool:
    last = extent(rows[-1].key.text)
    return len(rows) > 1 and last is not None and last[1] == heading.high


def _run_on(row: BookRow, more: Line) -> None:
    """A row without a key goes on with the text of the one above."""
    for position, (cell, rest) in enumerate(zip(row.results, more, strict=True)):
        if rest.text and rest is not cell:
            row.results[position] = ast.Cell(cell.span, f"{cell.text} {rest.text}".strip())


def _headless_run(grid: Grid, recent: list[_Run]) -> list[_Run]:
    """The second part of a table, printed without its header."""
    if not recent or not grid.rows or not (first := extent(grid.rows[0][0].text)):
        return []
    last = recent[-1]
    if first[0] != max(last.extents)[1] + 1 or first[0] > last.heading.high:
        return []
    header = [last.table.key_header, *[ast.Cell(grid.span, "") for _ in grid.rows[0][1:]]]
    return _runs(Grid(grid.title, grid.span, [header, *grid.rows]))


def _continues(earlier: _Run, run: _Run) -> bool:
    if earlier.heading.dice != run.heading.dice:
        return False
    after = run.extents
    if min(after)[0] <= run.heading.low and not run.heading.has_modifier and earlier.grid is not run.grid:
        return False
    before = earlier.extents
    if earlier.grid is not run.grid:
        return min(before)[0] < min(after)[0] >= max(before)[1] and max(before)[1] < run.heading.high
    # Folds may be read across as well as down.
    is_apart = not set(before) & set(after)
    return min(after)[0] > max(min(before)[0], run.heading.low) and (max(after)[1] > max(before)[1] or is_apart)


def _join(table: BookTable, part: BookTable) -> None:
    table.labels += part.labels[len(table.labels) :]
    last, first = extent(table.rows[-1].key.text), extent(part.rows[0].key.text)
    table.rows += part.rows
    for row in table.rows:
        row.results += [ast.Cell(row.key.span, "") for _ in table.labels[len(row.results) :]]
    if last and first and first < last and all(extent(row.key.text) for row in table.rows):
        table.rows.sort(key=lambda row: extent(row.key.text) or (0, 0))


def _is_rolled(run: _Run) -> bool:
    """Whether the numbers under the dice are keys: they mostly follow on from each other, and seldom repeat."""
    extents, table = run.extents, run.table
    if not table.labels or _repeats(row.key for row in table.rows) or is_ladder(table.rows):
        return False
    distinct = sorted(set(extents))
    steps = [other[0] <= one[1] + 1 for one, other in pairwise(distinct)]
    if run.heading.is_bare and not run.is_doubtful:
        # Lone numbers far apart are thresholds, or the only rolls that matter.
        return any(steps) or any(not row.key.text.isdigit() for row in table.rows)
    is_amount = run.is_doubtful and all(low == high for low, high in extents)
    is_ordered = sum(one > other for one, other in pairwise(extents)) <= (len(extents) > 4)
    if not steps or not is_ordered or sum(steps) < len(steps) * (0.75 if is_amount else 0.5):
        return False
    if (distinct[0][0], distinct[-1][1]) == (run.heading.low, run.heading.high):
        return True
    has_words = any(cell.text and not extent(cell.text) for row in table.rows for cell in row.results)
    return has_words and not is_amount and distinct[0][0] <= run.heading.low


def _finished(run: _Run) -> BookTable:
    table = run.table
    # No die shows less than zero, so the text around the table must state a modifier.
    table.has_modifier = run.heading.has_modifier or min(run.extents)[0] < min(0, run.heading.low)
    table.dice = respell(table.rows, run.heading, len(table.labels))
    return table
