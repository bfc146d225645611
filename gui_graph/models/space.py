"""The one place where coordinates pass between the screen and a model."""

from dataclasses import dataclass

from gui_graph.observation import Box, Point


@dataclass(frozen=True)
class Space:
    """A model's coordinates: (0, 0) is the top left of `screen`, and `size` its bottom right."""

    screen: Box
    size: tuple[int, int]

    def to_screen(self, x: int, y: int) -> Point:
        """The pixel that the model means, always on the screen."""
        screen = self.screen
        return Point(
            screen.left + _scale(x, self.size[0], screen.width, screen.width - 1),
            screen.top + _scale(y, self.size[1], screen.height, screen.height - 1),
        )

    def to_model(self, x: int, y: int) -> tuple[int, int]:
        screen, (width, height) = self.screen, self.size
        return _scale(x - screen.left, screen.width, width, width), _scale(
            y - screen.top, screen.height, height, height
        )


def _scale(value: int, old: int, new: int, most: int) -> int:
    return max(0, min(most, round(value * new / old)))
