"""A room whose climate stays as it was last set."""


class SimulatedClimate:
    def __init__(self) -> None:
        self.values = (21.5, 45.0)

    def read(self) -> tuple[float, float]:
        return self.values

    def close(self) -> None:
        """There is nothing to let go of."""
