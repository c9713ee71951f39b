"""A bar, line or pie chart."""

import io
import logging
import math
import re
import textwrap
import warnings
from typing import Any, NamedTuple

from assistant.errors import BadArguments
from assistant.features.authoring.content import GREY, INK, NAVY, SERIES_COLOURS, Table
from assistant.features.tables.cells import BLANKS, figures_of
from assistant.phrases import say
from assistant.system.requirements import require

_CHINESE_FONTS = re.compile("PingFang|Hiragino Sans GB|YaHei|SimHei|Noto Sans CJK|Source Han Sans|WenQuanYi")
_MOST_BARS, _MOST_SLICES, _MOST_TICKS = 60, 12, 12
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.color": f"#{INK}",
    "font.size": 12,
    "axes.prop_cycle": f"cycler(color={[f'#{each}' for each in SERIES_COLOURS]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": f"#{GREY}",
    "axes.axisbelow": True,
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "figure.constrained_layout.h_pad": 0.15,
    "figure.constrained_layout.w_pad": 0.25,
}

logging.getLogger("matplotlib").setLevel(logging.ERROR)  # It reports each font that it stands in for another.


class Series(NamedTuple):
    title: str
    style: str
    across: str
    labels: list[str]
    values: dict[str, list[float]]
    """By column; NaN where a cell is empty."""


def series_of(table: Table) -> Series:
    """The first column labels the others. Rows of label, group and figure give a series for each group."""
    header, *rows = table.rows
    if len(header) == 3 and rows and not figures_of([row[1] for row in rows]):
        cells = {(label, group): figure for label, group, figure in rows}
        labels, groups = (list(dict.fromkeys(each)) for each in zip(*cells, strict=True))
        if len(cells) == len(rows) > len(labels):
            header, rows = [header[0], *groups], [[a, *(cells.get((a, b), "") for b in groups)] for a in labels]
    if not rows or not 1 < len(header) <= len(SERIES_COLOURS) + 1:
        raise BadArguments(say("authoring.chart_columns", most=len(SERIES_COLOURS)))
    values: dict[str, list[float]] = {}
    for name, *column in list(zip(header, *rows, strict=True))[1:]:
        figures = figures_of(column)
        if not figures or figures.units or figures.values.count(None) > sum(cell in BLANKS for cell in column):
            raise BadArguments(say("authoring.not_figures", column=name))
        label = f"{name} ({figures.unit})" if figures.unit not in name else name
        unique = f"{label} {len(values) + 1}" if label in values else label
        values[unique] = [math.nan if each is None else each for each in figures.values]
    first, *others = values.values()
    if table.chart == "pie" and (
        others or len(first) > _MOST_SLICES or not all(v >= 0 for v in first) or not any(first)
    ):
        raise BadArguments(say("authoring.not_for_a_pie", most=_MOST_SLICES))
    if table.chart == "bar" and len(rows) > _MOST_BARS:
        raise BadArguments(say("authoring.too_many_bars", most=_MOST_BARS))
    return Series(table.title, table.chart, header[0], [row[0] for row in rows], values)


def build_chart(series: Series, suffix: str, notes: list[str]) -> bytes:
    require("charts")
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.figure import Figure

    chinese = sorted({font.name for font in font_manager.fontManager.ttflist if _CHINESE_FONTS.search(font.name)})
    with matplotlib.rc_context(_STYLE | {"font.family": ["DejaVu Sans", *chinese[:1]]}):
        figure = Figure(figsize=(10, 5.6), dpi=150, layout="constrained")
        axes = figure.subplots()
        {"bar": _bars, "line": _lines, "pie": _pie}[series.style](axes, series)
        figure.suptitle(textwrap.fill(series.title, 60), fontsize=18, fontweight="bold", color=f"#{NAVY}")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            figure.savefig(saved := io.BytesIO(), format=suffix[1:])
    if any("missing from" in str(each.message) for each in caught):
        notes.append(say("authoring.missing_font"))
    return saved.getvalue()


def _bars(axes: Any, series: Series) -> None:
    sideways = len(series.labels) > _MOST_TICKS or sum(map(len, series.labels)) > 70
    thickness = 0.72 / len(series.values)
    for number, (name, values) in enumerate(series.values.items()):
        places = [at + (number + 0.5) * thickness - 0.36 for at in range(len(values))]
        bars = (axes.barh if sideways else axes.bar)(places, values, thickness, label=name)
        if len(values) * len(series.values) <= 2 * _MOST_TICKS:
            axes.bar_label(bars, fmt=_figure, padding=3)
    across, along = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    across.set_ticks(range(len(series.labels)), [label[:40] for label in series.labels])
    if sideways:
        axes.invert_yaxis()
        axes.figure.set_figheight(max(5.6, 0.28 * len(series.labels)))
    _label_axes(axes, across, along, series)


def _lines(axes: Any, series: Series) -> None:
    count = len(series.labels)
    for name, values in series.values.items():
        axes.plot(values, label=name, linewidth=2.5, marker="o" if count <= _MOST_BARS else "")
    ticks = range(0, count, -(-count // _MOST_TICKS))
    labels = [series.labels[at][:24] for at in ticks]
    axes.set_xticks(ticks, labels, **({"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 70 else {}))
    _label_axes(axes, axes.xaxis, axes.yaxis, series)


def _pie(axes: Any, series: Series) -> None:
    (values,) = series.values.values()
    labels = [f"{label}\n{value / sum(values):.0%}" for label, value in zip(series.labels, values, strict=True)]
    colours = [f"#{each}{alpha}" for alpha in ("FF", "80") for each in SERIES_COLOURS]
    axes.pie(values, labels=labels, colors=colours, startangle=90, counterclock=False, wedgeprops={"ec": "w", "lw": 2})


def _label_axes(axes: Any, across: Any, along: Any, series: Series) -> None:
    across.set_label_text(series.across)
    along.grid(True)
    along.set_major_formatter(lambda value, _: _figure(value))
    if len(series.values) > 1:
        axes.figure.legend(loc="outside lower center", ncols=3)
    else:
        along.set_label_text(next(iter(series.values)))


def _figure(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 1 else f"{value:.3g}"
