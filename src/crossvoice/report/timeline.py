"""A recording and the speech that was used, placed in the time of its own file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from crossvoice.arrays import Floats
from crossvoice.audio.selection import Span
from crossvoice.audio.signal import Audio
from crossvoice.report.canvas import canvas, series_style

COLUMNS = 800  # of a waveform, however long the recording is
MOST_STRETCHES = 40

_SHORTEST_PAUSE = 1.0  # seconds
_CLOCK_FROM = 600  # seconds: later times are written with minutes
_UNUSED = "#b4b9bf"
_HATCHED: dict[str, Any] = {"facecolor": "none", "edgecolor": _UNUSED, "hatch": "///", "linewidth": 0}
_BAR_BOTTOM, _BAR_HEIGHT = -1.4, 0.25  # below a waveform that runs from -1 to 1


@dataclass(frozen=True)
class Timeline:
    """The audio that was analysed, which is `ranges` of a file laid end to end. Times are seconds into the file."""

    audio: Audio
    seconds: float  # of the whole file
    ranges: Floats  # [ranges, 2] start and end
    speech: Floats  # [spans, 2] start and end

    @classmethod
    def of(cls, audio: Audio, speech: Floats, selected: Sequence[Span], seconds: float) -> "Timeline":
        """From the `speech` [spans, 2] in the time of `audio`, which is the `selected` ranges of a file, or all."""
        ranges = np.array([(start, min(end or seconds, seconds)) for start, end in selected or [(0.0, None)]], float)
        lengths = ranges[:, 1] - ranges[:, 0]
        moved = [
            np.clip(speech + start - offset, start, end)
            for (start, end), offset in zip(ranges, np.cumsum(lengths) - lengths, strict=True)
        ]
        return cls(audio, seconds, ranges, np.concatenate([spans[spans[:, 1] > spans[:, 0]] for spans in moved]))

    def stretches(self) -> Floats:
        """[stretches, 2] the speech with short pauses bridged, and longer ones too if there would be too many."""
        pauses = self.speech[1:, 0] - self.speech[:-1, 1]
        pauses[np.diff(np.searchsorted(self.ranges[:, 0], self.speech[:, 0], "right")) > 0] = np.inf  # not selected
        longest = np.argsort(-pauses)[: MOST_STRETCHES - 1]
        breaks = np.sort(longest[pauses[longest] >= _SHORTEST_PAUSE])
        return np.column_stack([self.speech[np.append(0, breaks + 1), 0], self.speech[np.append(breaks, -1), 1]])

    def in_words(self, spans: Floats) -> str:
        """Spans as a selection is typed, as in `0.3-4.1, 6.0-9.5 s` or, in a long file, `0:12.3-14:01.0`."""
        listed = ", ".join("\N{EN DASH}".join(self._time(time, 1) for time in span) for span in spans.tolist())
        return listed if self.seconds >= _CLOCK_FROM else f"{listed} s"

    def columns(self, start: float, end: float) -> tuple[Floats, Floats, Floats]:
        """The edges of `COLUMNS` equal columns between two times, and each one's peak and share of speech."""
        edges, samples = np.linspace(start, end, COLUMNS + 1), self.audio.samples
        pieces = np.split(samples, np.rint(_covered(self.ranges, edges) * self.audio.rate).astype(int))[1:-1]
        peaks = np.array([max(piece.max(initial=0), -piece.min(initial=0)) for piece in pieces])
        return edges, peaks, np.diff(_covered(self.speech, edges)) / np.diff(edges)

    def plot(self, start: float, end: float) -> Figure:
        """The waveform between two times, with a bar under the speech that was used, which a grey printer keeps."""
        edges, peaks, shares = self.columns(start, end)
        peaks, colour = peaks / (peaks.max() or 1), series_style(1)["color"]
        unselected = np.diff(_covered(self.ranges, edges)) == 0
        key = [Patch(color=colour, label="Speech used"), Patch(color=_UNUSED, label="Not used")]
        with canvas(7.2, 1.6) as (figure, axes):
            for heights, shade in ((peaks * (shares == 0), _UNUSED), (peaks * (shares > 0), colour)):
                axes.stairs(heights, edges, baseline=-heights, fill=True, color=shade, linewidth=0)
            axes.stairs(_BAR_BOTTOM + _BAR_HEIGHT * shares, edges, baseline=_BAR_BOTTOM, fill=True, color=colour)
            if unselected.any():
                gaps = edges[np.flatnonzero(np.diff(unselected, prepend=False, append=False))].reshape(-1, 2)
                axes.broken_barh([(first, last - first) for first, last in gaps], (-1, 2), **_HATCHED)
                key.append(Patch(label="Not selected", **_HATCHED))
            unit = 60 if end - start >= _CLOCK_FROM else 1
            ticks = unit * np.array(MaxNLocator(9, steps=[1, 2, 3, 5, 10]).tick_values(start / unit, end / unit))
            axes.set_xticks(ticks, [self._time(tick, int(any(ticks % 1))) for tick in ticks])
            label = "Time in the file" + (" (s)" if self.seconds < _CLOCK_FROM else " ([h:]min:s)")
            axes.set(xlim=(start, end), ylim=(_BAR_BOTTOM, 1.05), yticks=[], xlabel=label)
            axes.spines["left"].set_visible(False)
            axes.grid(visible=False)
            figure.legend(handles=key, loc="outside upper right", ncols=len(key), borderpad=0)
        return figure

    def _time(self, seconds: float, decimals: int) -> str:
        if self.seconds < _CLOCK_FROM:
            return f"{seconds:.{decimals}f}"
        minutes, rest = divmod(round(seconds, decimals), 60)
        hours, minutes = divmod(int(minutes), 60)
        return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{rest:0{4 if decimals else 2}.{decimals}f}"


def _covered(spans: Floats, times: Floats) -> Floats:
    """The seconds before each of `times` that lie within the `spans` [spans, 2], which are in order."""
    totals = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))
    return np.asarray(np.interp(times, spans.ravel(), np.repeat(totals, 2)[1:-1]))
