"""Learns which parts of a screen move by themselves: clocks, spinners, video."""

from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise

from gui_graph.observation import Box

TICK = 1.0
"""A clock's period, in seconds."""
SLOWEST = 6.0
"""What changes less often than this is not animation."""
LONGEST_LOOK = 0.2
"""A longer time between two looks is time in which we could not have seen a change."""


def is_small(box: Box) -> bool:
    """No larger than the digits of a clock."""
    return box.height <= 130 and box.width <= 12 * max(box.height, 10)


@dataclass
class Track:
    """A place that has changed, with when."""

    box: Box
    times: list[float]
    """The latest changes."""
    began: float
    unprompted: list[float] = field(default_factory=list)
    """When the changes since the last input began, and how they went on."""
    period: float | None = None
    """Set once it is known to move by itself."""
    idle: float = 0.0
    """How long we have watched it stand still."""

    def takes(self, change: Box) -> bool:
        near = self.box.grow(24, 6).clip(change).area > 0
        # A new page that happens to cover a clock is not more of the clock.
        return near and self.box.join(change).area <= 4 * self.box.area + 40 * self.box.height**2 * is_small(change)

    def learn(self) -> None:
        gaps = [b - a for a, b in pairwise(self.times)]
        own = [b - a for a, b in pairwise(self.unprompted)]
        if is_small(self.box) and own and abs(own[-1] - TICK) < 0.15:
            self.period = TICK
        elif is_small(self.box) and len(gaps) >= 3 and all(abs(gap - TICK) < 0.07 for gap in gaps[-3:]):
            self.period = TICK  # Input came between the ticks, but only a clock keeps such good time.
        elif len(own) >= 3 and sum(own) >= 0.45:  # A transition that input set off is over sooner.
            self.period = min(max(gaps[-3:]), SLOWEST)

    @property
    def moving(self) -> bool:
        return self.period is not None and self.idle <= 1.2 * self.period + 0.12

    @property
    def over(self) -> bool:
        return self.idle > (SLOWEST if self.period is None else 2 * self.period + 0.6)

    @property
    def undecided(self) -> bool:
        """Watching a little longer would tell whether it moves by itself."""
        if self.period is None:
            return is_small(self.box) and self.idle < TICK + 0.15
        return not self.moving


class Motion:
    """Told of every look at the screen, and of every input."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._looked = 0.0

    def input_sent(self) -> None:
        self.tracks = [track for track in self.tracks if track.period or is_small(track.box)]
        for track in self.tracks:
            track.unprompted.clear()

    def saw(self, changes: list[Box], now: float) -> list[Box]:
        """Takes in the changes since the last look, and returns those that are not known animation."""
        for track in self.tracks:
            track.idle += min(now - self._looked, LONGEST_LOOK)
        self._looked = now
        self.tracks = [track for track in self.tracks if not track.over][-64:]
        return [change for change in changes if self._follow(change, now).period is None]

    def _follow(self, change: Box, now: float) -> Track:
        near = [track for track in self.tracks if track.takes(change)]
        track = max(near, key=lambda it: (it.period is not None, len(it.unprompted)), default=Track(change, [], now))
        same = [other for other in near if (other.period is None) == (track.period is None)]
        track.box = reduce(Box.join, (other.box for other in same), change)
        self.tracks = [other for other in self.tracks if not any(other is one for one in same)] + [track]
        if now not in track.times:
            track.times = [*track.times[-3:], now]
            track.unprompted = [*track.unprompted[:3], *track.unprompted[3:][-2:], now]
            track.idle = 0.0
            track.learn()
        return track

    def animated(self, since: float = float("inf")) -> list[Box]:
        """Where something moves by itself, and already did at the time `since`."""
        return [
            track.box.grow(2, 2)
            for track in self.tracks
            if track.period and track.moving and track.began <= since + track.period + 0.2
        ]

    def video(self) -> list[Box]:
        """Where it moves so fast that no picture of it could hold."""
        return [track.box.grow(2, 2) for track in self.tracks if track.period and track.period < 0.3]

    def undecided(self, change: Box) -> bool:
        return any(track.undecided and track.box.grow(2, 2).clip(change) == change for track in self.tracks)
