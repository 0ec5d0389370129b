"""The Data map: each element of a buffer, coloured by who touched it or by what it holds."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from warplens.model.finding import Element, Kind
from warplens.model.geometry import ceil_div

from ..elements import Elements
from ..state import State
from ..theme import Theme
from ..wording import HOW_TO_FILL_IN, thread_name
from .data_layout import DataLayout
from .pixels import CLEAR, faded, pixel, pixels, shade
from .scene import Border, Cell, Key, Mark, Scene, Span, short_number
from .sheet import wrap_width
from .thread_layout import THIN, ThreadLayout
from .thread_scene import owner_colours

COLOURINGS = {
    "writer": "The block that wrote each element last, and any that are wrong",
    "writer's warp": "The warp that wrote each element last",
    "reader": "A block that read each element",
    "reader's warp": "A warp that read each element",
    "writes": "Whether each element was written never, once or many times",
    "value": "What each element holds after this launch",
    "error": "Each element against the reference",
}
RANGE_SAMPLES = 20_000
BINS_FOR_A_COLOUR = 24
MOST_BEACONS = 2_000


class DataScene(Scene):
    def __init__(self, state: State, name: str, colouring: str, theme: Theme) -> None:
        assert state.launch_trace
        self.theme, self.elements = theme, Elements(state, name)
        self._selection, self._overlay, self._recording = state.selection, state.overlay, state.recording
        self._colouring = "value" if self._overlay and name in self._overlay.contents else colouring
        self._buffer, self._launch = self.elements.buffer, state.launch_trace.launch
        self._launch_number = state.launch
        self._threads = ThreadLayout.of(self._launch.grid, self._launch.block)
        self.layout = self._lay_out()
        self.sheet, self.rulers = self.layout.sheet, self.layout.rulers
        shape = ", ".join(map(str, self._buffer.shape))
        self.title = f"Data: {name}[{shape}] by {self._colouring}"
        named = f"each element's {self._colouring[:6]}" if self._by_owner else "a cell for each element"
        named = "each element's value" if self._colouring == "value" else named
        self.caption = f"{name}[{shape}], {self._buffer.dtype}: {named}"
        element = self._selection.element
        if element and element.buffer == name and self.layout.shows(np.array(element.index)):
            columns, rows = self.layout.place(np.array([element.index]))
            self.cursor = int(columns[0]), int(rows[0])

    def _lay_out(self) -> DataLayout:
        shape, outside, threads = self._buffer.shape, self.elements.outside, self._threads
        used = self.elements.used_of_shared
        if used and len(shape) > 1 and used * THIN <= shape[-1] ** 2 and shape[-1] % wrap_width(used) == 0:
            # A block that uses a few long rows of a shared array: wrapped, they have room for their values.
            layout = DataLayout.of((self._buffer.size,), outside, wrap_width(used))
        else:
            # Wrapped like the threads, an element lies where the thread of its number does.
            alike = threads.linear and 0.4 < self._buffer.size / self._launch.threads < 2.5
            layout = DataLayout.of(shape, outside, threads.sheet.width * alike)
        if used and 2 * used <= self._buffer.size and layout.sheet.depth == 1 and not len(outside):
            self.opening_rows = ceil_div(used, layout.sheet.width)
        return layout

    def element_at(self, cell: Cell) -> Element | None:
        index, on_sheet = self.layout.at(np.array(cell[0]), np.array(cell[1]))
        there = on_sheet and (0 <= index < self._buffer.size or index in self.elements.outside)
        return Element(self._buffer.name, int(index)) if there else None

    def _inside(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's index, and masks of the cells in the buffer and of those reached for outside it."""
        indices, on_sheet = self.layout.at(columns, rows)
        inside = on_sheet & (indices >= 0) & (indices < self._buffer.size)
        outside = on_sheet & ~inside
        outside[outside] = np.isin(indices[outside], self.elements.outside)
        return indices, inside, outside

    def _owners(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        touches = self.elements.touches
        if touches is None:
            return np.full(indices.shape, -1), np.full(indices.shape, -1)
        return touches.readers(indices) if self._colouring.startswith("reader") else touches.writers(indices)

    @property
    def _by_owner(self) -> bool:
        return self._colouring.startswith(("writer", "reader"))

    @property
    def _by_warp(self) -> bool:
        return self._colouring.endswith("warp") or self.elements.shared

    @property
    def _flashing(self) -> bool:
        """Whether a step's reads and writes fill their cells, to be seen from the back of a room."""
        return self._overlay is not None and self._colouring == "value" and any(map(len, self._accessed))

    @property
    def _shows_wrong(self) -> bool:
        return self._colouring == "writer" and self.elements.final and self.elements.has_wrong

    def colours(self, span: Span) -> np.ndarray:
        indices, inside, outside = self._inside(*span.samples(self.sheet))
        colours = np.where(outside, pixel(self.theme.faulting), pixel(self.theme.panel))
        if inside.any():
            colours[inside] = self._element_colours(indices[inside])
        bins = self._buffer.size / (span.step[0] * span.step[1])
        if self._by_owner and span.step != (1, 1) and bins < BINS_FOR_A_COLOUR * self._launch.grid.volume:
            # Blocks too small to see would only make patterns that are not in the data.
            colours[np.isin(colours, pixels(*self.theme.owners))] = pixel(self.theme.working)
        return colours

    def _element_colours(self, indices: np.ndarray) -> np.ndarray:
        theme, elements, touches = self.theme, self.elements, self.elements.touches
        untouched = CLEAR if elements.sampled else pixel(theme.idle)
        if self._colouring == "value":
            return self._value_colours(indices)
        if self._colouring == "error":
            colours = np.where(elements.compared(indices) >= 0, pixel(theme.correct), pixel(theme.idle))
            colours[elements.wrong(indices)] = pixel(theme.wrong)
        elif self._colouring == "writes":
            writes = touches.writes(indices) if touches else np.zeros(indices.shape, int)
            colours = np.where(
                writes == 0, untouched, pixels(theme.idle, theme.read, theme.owners[2])[writes]
            )
        else:
            blocks, threads = self._owners(indices)
            owners = owner_colours(theme, self._launch.grid, blocks, threads if self._by_warp else None)
            colours = np.where(blocks < 0, untouched, owners)
            if self._shows_wrong:
                colours[elements.wrong(indices)] = pixel(theme.wrong)
            if touches and elements.has_races and not self._colouring.endswith("warp"):
                colours[touches.racing(indices)] = pixel(theme.racing)
        if not self._colouring.startswith("reader"):
            colours[elements.unwritten(indices)] = pixel(theme.unwritten)
        return faded(colours, theme.panel) if self._overlay else colours

    def _value_colours(self, indices: np.ndarray) -> np.ndarray:
        if self.elements.contents is None:
            return np.full(indices.shape, CLEAR)
        values, (low, high) = self.elements.values(indices), self._value_range
        with np.errstate(all="ignore"):
            shares = (values.data.astype(np.float64) - low) / ((high - low) or 1) + 0.5 * (high == low)
        colours = shade(self.theme.ramp, shares)
        colours[np.isnan(shares)] = pixel(self.theme.wrong)
        colours[np.ma.getmaskarray(values)] = pixel(self.theme.idle)
        if self._flashing:
            colours = faded(colours, self.theme.panel)
            for colour, touched in zip((self.theme.waiting, self.theme.working), self._accessed, strict=True):
                colours[np.isin(indices, touched)] = pixel(colour)
        return colours

    @cached_property
    def _value_range(self) -> tuple[float, float]:
        indices = np.arange(0, self._buffer.size, self._buffer.size // RANGE_SAMPLES | 1)
        values = self.elements.values(indices).compressed()
        values = values[np.isfinite(values)]
        return (values.min().item(), values.max().item()) if len(values) else (0, 0)

    def regions(self, columns: np.ndarray, rows: np.ndarray) -> dict[Border, np.ndarray]:
        indices, inside, _ = self._inside(columns, rows)
        if self.layout.wrapped and sum(side > 1 for side in self._buffer.shape) > 1:
            return {"block": np.where(inside, indices // self._buffer.shape[-1], -1)}
        return {"buffer": inside}

    def captions(self, columns: np.ndarray, rows: np.ndarray) -> Iterator[Sequence[str]]:
        indices, inside, outside = self._inside(columns, rows)
        texts = np.where(outside, indices.astype(str), "").astype(object)
        for wording in self._wordings(indices[inside]):
            texts[inside] = wording
            yield texts.tolist()

    def _wordings(self, indices: np.ndarray) -> Iterator[Sequence[str]]:
        values = self.elements.values(indices).tolist()

        def shown(digits: int) -> list[str]:
            return ["" if value is None else short_number(value, digits) for value in values]

        if self._by_owner:
            blocks, threads = self._owners(indices)
            names = self._threads.global_name(np.maximum(blocks, 0), np.maximum(threads, 0))
            names = np.where(blocks >= 0, names, "").tolist()
            yield [
                f"{value}\nby {name}".strip() if name else ""
                for name, value in zip(names, shown(3), strict=True)
            ]
            yield [name and f"by {name}" for name in names]
            yield names
        elif self._colouring == "writes" and self.elements.touches:
            yield [("", "1", "2+")[count] for count in self.elements.touches.writes(indices).tolist()]
        else:
            yield shown(4)
            yield shown(2)

    def marks(self) -> list[Mark]:
        theme, name, finding = self.theme, self._buffer.name, self._selection.finding
        marks = list(self._beacons)
        for colour, indices in zip((theme.waiting, theme.text), self._accessed, strict=True):
            marks.append(Mark(*self.layout.place(indices), colour, "outline"))
        if finding and not self._overlay and finding.element and finding.element.buffer == name:
            marks.append(Mark(*self.layout.place(finding.elements), theme.text, "outline"))
        if self.cursor:
            marks.append(Mark(np.array(self.cursor[:1]), np.array(self.cursor[1:]), theme.text, "chosen"))
        return marks

    @cached_property
    def _beacons(self) -> list[Mark]:
        theme = self.theme
        if self._overlay or self._colouring == "value":
            return []
        colours = {Kind.RACE: theme.racing, Kind.UNWRITTEN_OUTPUT: theme.unwritten}
        return [
            Mark(
                *self.layout.place(each.elements[:MOST_BEACONS]),
                colours.get(each.kind, theme.faulting),
                "beacon",
            )
            for each in self.elements.findings
            if each.launch == self._launch_number or each.kind == Kind.UNWRITTEN_OUTPUT
        ]

    @cached_property
    def _accessed(self) -> tuple[np.ndarray, np.ndarray]:
        """The elements read and written by the current step, or else by the selected thread."""
        name, thread, none = self._buffer.name, self._selection.thread, np.empty(0, np.int64)
        if self._overlay:
            return self._overlay.reads.get(name, none), self._overlay.writes.get(name, none)
        if (
            not (thread and self._recording and self._recording.block == thread.block)
            or self._selection.finding
        ):
            return none, none
        accesses = [each for each in self._recording.accesses(thread.thread) if each.element.buffer == name]
        return (
            np.array([each.element.index for each in accesses if each.kind == "read"], np.int64),
            np.array([each.element.index for each in accesses if each.kind != "read"], np.int64),
        )

    def accessed_cell(self) -> Cell | None:
        """The first element that the selected thread wrote here, or else the first that it read."""
        indices = np.concatenate(self._accessed[::-1])
        columns, rows = self.layout.place(indices[self.layout.shows(indices)][:1])
        return (int(columns[0]), int(rows[0])) if len(columns) else None

    def legend(self) -> list[Key]:
        theme, elements = self.theme, self.elements
        keys = self._colour_keys()
        if elements.has_unwritten and not self._colouring.startswith(("reader", "value")):
            keys.append(Key("never written", (theme.unwritten,)))
        if len(elements.outside):
            far = int((~self.layout.shows(elements.outside)).sum())
            keys.append(Key("out of bounds" + " (some too far to draw)" * bool(far), (theme.faulting,)))
        actor = "now" if self._overlay else "by the thread"
        for verb, colour, indices in zip(
            ("read", "written"), (theme.waiting, theme.text), self._accessed, strict=True
        ):
            key = Key(f"{verb} {actor}", (colour,), "outline")
            if self._flashing:
                key = Key(key.label, (theme.waiting if verb == "read" else theme.working,))
            keys += [key] * bool(len(indices))
        if elements.sampled and not self._overlay:
            keys.append(Key("Click a thread to go to its elements.", look="note"))
        if elements.shared and self._recording:
            keys.append(
                Key(f"shared, in block {self._launch.grid.name_of(self._recording.block)}", look="note")
            )
        return keys

    def _colour_keys(self) -> list[Key]:
        theme, elements = self.theme, self.elements
        verb = "read" if self._colouring.startswith("reader") else "written"
        untouched = Key(f"not {verb}", (theme.idle,))
        if elements.sampled:
            untouched = Key("not known (sampled)", look="hatch")
        if self._colouring == "value":
            if elements.contents is None:
                return [Key("A sampled launch leaves no values.", look="hatch")]
            low, high = (short_number(end, 3) for end in self._value_range)
            return [Key(high, theme.ramp, "gradient", low)] + [Key("undefined", (theme.idle,))] * (
                self._buffer.undefined or elements.shared
            )
        if self._colouring == "error":
            if elements.check is None:
                return [Key("not compared with a reference", (theme.idle,))]
            skipped = "not required" if elements.check.indices is None else "not in the sample"
            keys = [Key("right", (theme.correct,)), Key("wrong", (theme.wrong,)), Key(skipped, (theme.idle,))]
            return keys + [Key("after the last launch", look="note")] * (not elements.final)
        if self._colouring == "writes":
            return [untouched, Key("once", (theme.read,)), Key("many times", (theme.owners[2],))]
        several = self._launch.grid.volume > 1 or (self._by_warp and self._launch.warps_per_block > 1)
        owned = Key(f"{verb}, by {'warp' if self._by_warp else 'block'}", theme.owners, "row")
        keys = [owned if several else Key(verb, theme.owners[:1]), untouched]
        keys += [Key("raced for", (theme.racing,))] * (
            elements.has_races and not self._colouring.endswith("warp")
        )
        return keys + [Key("wrong", (theme.wrong,))] * self._shows_wrong

    def describe(self, cell: Cell) -> str:
        element = self.element_at(cell)
        if element is None:
            return ""
        elements, index = self.elements, element.index
        name = self._buffer.name_of(index)
        if not 0 <= index < self._buffer.size:
            return f"{name}\nout of bounds: {self._buffer.name} has {self._buffer.size:,} elements"
        (value,) = elements.values(np.array([index])).tolist()
        lines = [name if value is None else f"{name} = {short_number(value, 7)}"]
        for verb, thread in (("written", elements.writer(index)), ("read", elements.reader(index))):
            if thread:
                lines.append(f"{verb} by {thread_name(self._launch, thread)}")
        if len(lines) == 1:
            lines.append(
                f"no simulated block touched it.\n{HOW_TO_FILL_IN}"
                if elements.sampled
                else "no thread touched it"
            )
        if elements.check and elements.wrong(np.array([index]))[0]:
            expected = elements.check.expected[elements.compared(np.array([index]))[0]]
            lines.append(f"should end as {short_number(expected.item(), 7)}")
        return "\n".join(lines)

    def slice_name(self, z: int) -> str:
        first = z - self.layout.lead // (self.sheet.width * self.sheet.height)
        outer = [side for side in self._buffer.shape if side != 1][:-2]
        index = np.unravel_index(first, outer) if 0 <= first < np.prod(outer) else (first,)
        return f"[{', '.join(map(str, index))}]"
