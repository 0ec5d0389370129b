"""Turns a sweep into charts: bars for no axis, lines for one, and a heat map of each series for two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from warplens.model.expression import Number
from warplens.model.sweep_axis import BLOCK_AXES
from warplens.model.sweep_results import Point, Series, Sweep

from ..plotting.bar_chart import Bar, BarChart
from ..plotting.chart import Chart, Colour, Look, Mark
from ..plotting.heat_chart import HeatChart
from ..plotting.line_chart import Line, LineChart
from ..plotting.scale import Scale, categories, number_tick, span, wants_log
from .contests import contests
from .point_text import Measured, failure_text
from .reading import Gauge, Measure, Reading, gauge_of, number_text, sizes_text

_ROOM_FOR_LABELS = 1.25
_ROOM_FOR_FAILURES = 1.1
_MOST_TICKED_VALUES = 24


@dataclass(frozen=True)
class Setting:
    """What the window adds to a sweep's chart."""

    variants: Sequence[str] = ()  # the lesson's, so that each keeps its colour from chart to chart
    current: str = ""  # the variant to draw boldly
    own: Sequence[Measured] = ()  # the user's runs, each at its place on the sweep's axes


def sweep_charts(sweep: Sweep, reading: Reading, setting: Setting | None = None) -> list[Chart]:
    drawing = _Drawing(sweep, reading, gauge_of(sweep, reading), setting or Setting())
    if len(sweep.axes) == 2:
        return [drawing.heat(series) for series in sweep.series]
    if not sweep.axes:
        return [drawing.bars(())]
    return [drawing.bars((bars_place(sweep, reading),)) if reading.side_by_side else drawing.lines()]


def bars_place(sweep: Sweep, reading: Reading) -> Number:
    """The reading's value of the axis, or else the largest that has been measured."""
    if reading.at is not None and reading.at in sweep.axes[0].values:
        return reading.at
    return max((point.at[0] for point in sweep.points), default=sweep.axes[0].values[0])


def sweep_caption(sweep: Sweep, reading: Reading, own: Sequence[Measured] = ()) -> str:
    parts = [f"Measured on {sweep.provenance}.", "Bands and whiskers span the middle half of the samples."]
    if len(sweep.axes) == 2:
        parts.pop()
    if reading.measure is Measure.BANDWIDTH:
        parts.append("GB/s counts each input read once and each output written once.")
    if own:
        parts.append(f"Your runs: {own[-1].sweep.provenance}.")
    if not sweep.complete:
        parts.append("The sweep was not finished.")
    return " ".join(parts)


@dataclass(frozen=True)
class _Drawing:
    sweep: Sweep
    reading: Reading
    gauge: Gauge
    setting: Setting

    def lines(self) -> LineChart:
        axis, gauge = self.sweep.axes[0], self.gauge
        # Over a size, the smallest is always the fastest.
        best = self._winners(self.sweep.points) if axis.name in BLOCK_AXES else set()

        def mark(measured: Measured, look: Look) -> Mark:
            point = measured.point
            value, spread = gauge.value(point) or 0, gauge.spread(point)
            return Mark(point.at[0], value, look, spread, tip=measured, subject=measured)

        lines = []
        for series in self.sweep.series:
            points = sorted(self._readable(self.sweep.points_of(series.name)), key=lambda point: point.at)
            marks = [mark(Measured(point, self.sweep), _look(point, best)) for point in points]
            strong = self._is_current(series) and len(self.sweep.series) > 1
            lines.append(Line(series.name, self._colour(series), marks, series.baseline, strong))
        # In the order of their last points, the legend reads like labels on the lines.
        lines.sort(key=lambda line: -next((mark.y for mark in reversed(line.marks) if mark.y), 0))
        for own in self._own():
            look = Look.OWN if own.point.usable else Look.WRONG
            colour = self._colour(own.sweep.series_of(own.point))
            lines.append(Line("", colour, [mark(own, look)], strong=True, joined=False))

        marks = [mark for line in lines for mark in line.marks]
        places = [*axis.values, *(mark.x for mark in marks)]
        log = (wants_log(places, 8) if self.reading.log_x is None else self.reading.log_x) and min(places) > 0
        marked = axis.values if log and len(axis.values) <= _MOST_TICKED_VALUES else ()
        label = "threads in a block" if axis.name == "block" else axis.label
        values = [end for mark in marks for end in (mark.y, *(mark.spread or ())) if end]
        failed = any(mark.look is Look.FAILED for mark in marks)
        return LineChart(
            title=self.sweep.title,
            subtitle=self._fixed_sizes(self.sweep.points),
            x=Scale(label, *span(places, log), log, marked=marked),
            y=self._value_scale(values, wants_log(values), _ROOM_FOR_FAILURES if failed else 1),
            lines=lines,
            rule=gauge.rule,
            own_name="your runs",
        )

    def bars(self, at: tuple[Number, ...]) -> BarChart:
        points = [point for point in self.sweep.points if point.at == at]
        best = self._winners(points)
        rows = [(point.series, Measured(point, self.sweep)) for point in points]
        rows += [(f"{own.point.series} (yours)", own) for own in self._own() if own.point.at == at]
        bars = [self._bar(row, measured, best) for row, (_, measured) in enumerate(rows)]
        values = [bar.mark.x for bar in bars if bar.mark.x]
        return BarChart(
            title=self.sweep.title,
            subtitle=self._fixed_sizes(points),
            x=self._value_scale(values, False, _ROOM_FOR_LABELS),
            y=categories("", [name for name, _ in rows], reverse=True),
            bars=bars,
            rule=self.gauge.rule,
        )

    def _bar(self, row: int, measured: Measured, best: set[int]) -> Bar:
        point, gauge = measured.point, self.gauge
        value, look = gauge.value(point), _look(point, best)
        if value is None:
            look, label = Look.FAILED, failure_text(point) if point.failure else "no value"
        else:
            label = gauge.text(value) + ", wrong" * (look is Look.WRONG)
        mark = Mark(value or 0, row, look, gauge.spread(point), label, measured, measured)
        phases = point.timing.launches if point.timing and self.reading.measure is Measure.TIME else ()
        return Bar(mark, self._colour(measured.sweep.series_of(point)), phases)

    def heat(self, series: Series) -> HeatChart:
        across, up = (sorted(axis.values) for axis in self.sweep.axes)
        column, row = ({value: place for place, value in enumerate(values)} for values in (across, up))
        points = self._readable(self.sweep.points_of(series.name))
        best, cells = self._winners(points), []
        for point in points:
            value, measured = self.gauge.value(point), Measured(point, self.sweep)
            label = self.gauge.text(value) if value else ""
            place = column[point.at[0]], row[point.at[1]]
            cells.append((Mark(*place, _look(point, best), None, label, measured, measured), value or 0))
        # One scale for every series, so that their maps can be compared.
        values = [value for point in self.sweep.points if point.usable and (value := self.gauge.value(point))]
        log = wants_log(values, 4) if self.reading.log_y is None else self.reading.log_y
        name = series.name if len(self.sweep.series) > 1 else ""
        return HeatChart(
            title=": ".join(filter(None, (self.sweep.title, name))),
            subtitle="; ".join(filter(None, (self.gauge.label, self._fixed_sizes(points)))),
            x=categories(self.sweep.axes[0].label, _names(across, number_tick)),
            y=categories(self.sweep.axes[1].label, _names(up, number_tick)),
            cells=cells,
            values=Scale(self.gauge.label, *span(values, log), log, self.gauge.tick),
        )

    def _value_scale(self, values: list[float], log_by_default: bool, room: float = 1.0) -> Scale:
        log = log_by_default if self.reading.log_y is None else self.reading.log_y
        held = values + ([self.gauge.rule.value] if self.gauge.rule else [])
        low, high = span(held or [1e-5, 1e-3], log, from_zero=True)
        if log and room == _ROOM_FOR_LABELS:
            low -= 0.3
        return Scale(self.gauge.label, low, low + (high - low) * room, log, self.gauge.tick, grid=True)

    def _readable(self, points: list[Point]) -> list[Point]:
        return [point for point in points if point.failure or self.gauge.value(point)]

    def _own(self) -> list[Measured]:
        """A ratio against another GPU's times, or its copy bandwidth, would mean nothing."""
        return [
            own
            for own in self.setting.own
            if self.gauge.value(own.point)
            and (self.reading.measure is Measure.TIME or own.sweep.gpu.name == self.sweep.gpu.name)
        ]

    def _winners(self, points: Sequence[Point]) -> set[int]:
        """The ids of the fastest right points, one for each set of sizes at which there is a contest."""
        return {id(self.sweep.best(rivals)) for rivals in contests(points) if len(rivals) > 1}

    def _is_current(self, series: Series) -> bool:
        return series.variant == self.setting.current and not series.baseline

    def _colour(self, series: Series) -> Colour:
        if series.baseline:
            return "text"
        plain = [each for each in self.sweep.series if not each.baseline]
        variants = [each.variant for each in plain]
        if series.variant in self.setting.variants and (
            len(set(variants)) == len(plain) or series not in plain
        ):
            return self.setting.variants.index(series.variant)
        return plain.index(series) if series in plain else 0

    @staticmethod
    def _fixed_sizes(points: Sequence[Point]) -> str:
        sizes = points[0].sizes if points else {}
        return sizes_text(
            {name: value for name, value in sizes.items() if all(p.sizes.get(name) == value for p in points)}
        )


def _look(point: Point, best: set[int]) -> Look:
    if point.failure:
        return Look.FAILED
    return Look.WRONG if point.status == "wrong" else Look.BEST if id(point) in best else Look.PLAIN


def _names(values: Sequence[Number], text: Callable[[float], str]) -> list[str]:
    names = [text(value) for value in values]
    return names if len(set(names)) == len(names) else [number_text(value) for value in values]
