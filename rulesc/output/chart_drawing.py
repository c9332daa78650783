"""Draws a chart with matplotlib, which needs the `plot` extra. It uses neither pyplot nor a display."""

import io
import textwrap
import warnings
from contextlib import suppress
from fractions import Fraction
from typing import Any

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from rulesc.diagnostics import clipped
from rulesc.display import percent, printable
from rulesc.output.grids import width
from rulesc.output.odds_charts import Chart, Panel, Point

# Okabe and Ito's palette, less the yellow that is faint on white. Markers, dashes and hatching repeat what it says.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_MARKERS = "os^DvPX*"
_DASHES = ("-", "--", "-.", ":")
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "||||", "++++", "oo")
_FONT = "DejaVu Sans"
_MOST_MARKERS = 40
_MOST_TICKS = 30
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rulesc",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "grid.color": "#E3E3E3",
    "legend.frameon": False,
}
# Without dates, the same chart is the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}


def draw(chart: Chart, format_: str) -> bytes:
    """A chart as the content of an `svg`, `png` or `pdf` file."""
    families, is_covered = _fonts_for(chart)
    # Whatever shows an SVG brings its own fonts.
    if not is_covered and format_ != "svg":
        chart = chart._replace(notes=[*chart.notes, "No installed font has some of these characters. Try an SVG."])
    content = io.BytesIO()
    with style.context(["default", _STYLE, {"font.family": [*families, "sans-serif"]}]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        metadata = {"Title": printable(chart.title), **_METADATA[format_]}
        _figure(chart).savefig(content, format=format_, dpi=150, metadata=metadata)
    return content.getvalue()


def _fonts_for(chart: Chart) -> tuple[list[str], bool]:
    """The installed fonts that the chart's scripts need, and whether those have every character."""
    texts = [chart.title, chart.x_label, *chart.names, *chart.line_names, *[each.title for each in chart.panels]]
    missing = {ord(each) for each in "".join(texts) if not each.isascii() and each.isprintable()}
    families = [_FONT]
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name, font.fname)):
        # Last Resort has a placeholder for every character.
        if missing and font.style == "normal" and font.weight == 400 and not font.name.startswith("Last"):
            with suppress(OSError, RuntimeError):
                if found := missing & font_manager.get_font(font.fname).get_charmap().keys():
                    families.append(font.name)
                    missing -= found
    return list(dict.fromkeys(families)), not missing


def _wrapped(text: str, columns: float, lines: int = 2) -> str:
    text = printable(text)
    characters = max(1, int(columns * len(text) / max(1, width(text))))
    return "\n".join(textwrap.wrap(clipped(text, characters * lines), characters, break_on_hyphens=False))


def _figure(chart: Chart) -> Figure:
    names, count = chart.line_names, len(chart.panels)
    columns = 2 if count == 4 else min(count, 3 if count <= 9 else 4)
    rows = -(-count // columns)
    inches = max(7.5, 3.0 * columns)
    legend = [_wrapped(name, 70, 3) for name in names] if any(names) else []
    across = max(1, min(len(legend), int(inches * 11) // (max(map(width, legend), default=0) + 8)))
    height = 4.2 if count == 1 else 0.7 + 2.8 * rows
    if chart.kind == "named bars":
        height = 1.4 + len(chart.names) * (0.16 + 0.18 * len(names))
    height += 0.25 * -(-len(legend) // across) + 0.18 * "".join(legend).count("\n")
    footer = 0.01 + 0.2 * len(chart.notes)
    page = Figure((inches, height + footer), layout="constrained")
    figure, notes = page.subfigures(2, 1, squeeze=False, height_ratios=[height, footer]).flat
    notes.text(0.5, 0.55, "\n".join(chart.notes), ha="center", va="center", fontsize="small", color="#444444")
    figure.suptitle(_wrapped(chart.title, inches * 9, 3), fontweight="bold")
    handles: dict[str, Any] = {}
    first_of_kind: dict[str, Axes] = {}
    for place, panel in enumerate(chart.panels):
        shared = first_of_kind.get(panel.y_label)
        axes = figure.add_subplot(rows, columns, place + 1, sharey=shared)
        first_of_kind.setdefault(panel.y_label, axes)
        for name, points in panel.lines.items():
            handles[name] = _series(axes, chart, sorted(points), names.index(name))
        axes.set_title(_wrapped(panel.title, inches * 10 / columns))
        _label_axes(axes, chart, panel, inches / columns)
        if shared and place % columns:
            axes.set_ylabel("")
    for panel, axes in zip(chart.panels, figure.axes, strict=True):
        if panel.is_chance and chart.kind != "named bars":
            axes.set_ylim(0, min(1.03, axes.get_ylim()[1]))
    if legend:
        # Labels are set afterwards, because matplotlib hides those that start with `_`.
        box = figure.legend(
            [handles[name] for name in names],
            ["-"] * len(names),
            loc="outside lower center",
            ncols=across,
            handlelength=3,
        )
        for text, name in zip(box.get_texts(), legend, strict=True):
            text.set_text(name)
    return page


def _series(axes: Axes, chart: Chart, points: list[Point], number: int) -> Any:
    """Draws one line or set of bars, and gives what stands for it in the legend."""
    xs, ys = [each.x for each in points], [each.y for each in points]
    colour = _COLOURS[number % len(_COLOURS)]
    spans = [(max(0, y - span[0]), max(0, span[1] - y)) for _, y, span in points if span]
    margins = list(zip(*spans, strict=True)) or None
    if chart.kind == "bars":
        return axes.bar(xs, ys, chart.bar_width * 0.85, color=colour, yerr=margins, error_kw={"elinewidth": 1})
    if chart.kind == "named bars":
        count = len(chart.line_names)
        places = [x + (number - (count - 1) / 2) * 0.8 / count for x in xs]
        hatch = _HATCHES[number % len(_HATCHES)]
        bars = axes.barh(places, ys, 0.8 / count, color=colour, edgecolor="white", hatch=hatch, xerr=margins)
        axes.bar_label(bars, [percent(Fraction(y)) if y else "" for y in ys], padding=3, fontsize="small")
        return bars
    if margins and len(points) <= _MOST_MARKERS:
        axes.errorbar(xs, ys, margins, fmt="none", ecolor=colour, elinewidth=1, capsize=2)
    elif margins:
        lows, highs = zip(*[each.interval for each in points if each.interval], strict=True)
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.2, linewidth=0)
    return axes.plot(
        xs,
        ys,
        color=colour,
        marker=_MARKERS[number % len(_MARKERS)],
        markersize=5,
        markevery=1 if len(points) <= _MOST_MARKERS else len(points) // 15,
        linestyle=_DASHES[number % len(_DASHES)],
        drawstyle="steps-pre" if chart.kind == "steps" else "default",
        clip_on=False,
    )[0]


def _label_axes(axes: Axes, chart: Chart, panel: Panel, inches: float) -> None:
    is_sideways = chart.kind == "named bars"
    results, figures = (axes.yaxis, axes.xaxis) if is_sideways else (axes.xaxis, axes.yaxis)
    results.set_label_text(_wrapped(chart.x_label, inches * 10))
    figures.set_label_text(panel.y_label)
    figures.grid(True)
    if panel.is_chance:
        figures.set_major_formatter(FuncFormatter(lambda chance, _: f"{100 * chance:g}%"))
    places = {point.x for points in panel.lines.values() for point in points}
    if is_sideways:
        axes.set_yticks(range(len(chart.names)), [_wrapped(name, 36) for name in chart.names])
        axes.set_ylim(len(chart.names) - 0.4, -0.6)
        axes.margins(x=0.1)
        axes.set_xticks([tick for tick in axes.get_xticks() if 0 <= tick <= min(1.001, axes.get_xlim()[1])])
    elif chart.names:
        shown = range(0, len(chart.names), -(-len(chart.names) // min(_MOST_TICKS, int(inches * 4))))
        labels = [_wrapped(chart.names[place], 24, 1) for place in shown]
        is_crowded = (max(map(width, labels)) + 1) * len(labels) > inches * 10
        axes.set_xticks(shown, labels, rotation=40 * is_crowded, ha="right" if is_crowded else "center")
    else:
        digits = max(len(f"{each:.0f}") for each in places) if places else 1
        most = max(2, int(inches * 9 / (digits + 1.2)))
        is_whole = all(each.is_integer() for each in places)
        results.set_major_locator(
            MaxNLocator(most if is_whole else most // 2 + 1, integer=is_whole, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
