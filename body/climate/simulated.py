"""The simulated climate sensor. It returns the values that were last set."""


class SimulatedClimate:
    def __init__(self) -> None:
        self.values = (21.5, 45.0)

    def read(self) -> tuple[float, float]:
        return self.values

    def close(self) -> None:
        """It holds no device."""
