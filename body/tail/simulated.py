"""A servo that only remembers what it was told."""


class SimulatedServo:
    def __init__(self) -> None:
        self.held_at: float | None = None

    def move(self, angle: float) -> None:
        self.held_at = angle

    def relax(self) -> None:
        self.held_at = None

    def close(self) -> None:
        self.relax()
