"""A ring that only remembers what it was sent."""

from body.ring.colors import Frame


class SimulatedRing:
    def __init__(self) -> None:
        self.frame: Frame = ()

    def show(self, frame: Frame) -> None:
        self.frame = frame

    def close(self) -> None:
        """As with real pixels, the last frame stays lit."""
