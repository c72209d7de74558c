"""What the two gpiozero drivers share."""

import contextlib
import os
import threading
from collections.abc import Iterator

from body.errors import DriverError, missing_library

_choosing_factory = threading.Lock()


@contextlib.contextmanager
def claiming(pin: int) -> Iterator[None]:
    """Readies gpiozero, and explains a failure to take the pin."""
    _choose_pin_factory()
    try:
        yield
    except Exception as error:  # lgpio's errors share no base with gpiozero's
        raise DriverError(
            f"GPIO{pin} cannot be used ({error}); stop the program or remove the overlay that holds it, "
            "which `gpioinfo` names"
        ) from error


def _choose_pin_factory() -> None:
    """Asks for lgpio by name. Left alone, gpiozero hides its failure and falls back to back ends that miss edges."""
    with _choosing_factory:
        try:
            from gpiozero import Device
        except ImportError as error:
            raise missing_library("gpiozero", error) from error
        if Device.pin_factory is not None or "GPIOZERO_PIN_FACTORY" in os.environ:
            return
        try:
            from gpiozero.pins.lgpio import LGPIOFactory

            Device.pin_factory = LGPIOFactory()
        except ImportError as error:
            raise missing_library("lgpio", error, apt="python3-lgpio") from error
        except Exception as error:
            if ".lgd-nfy" in str(error):
                raise DriverError(
                    "lgpio cannot make its pipe in the working directory; start the daemon in a folder it may write to"
                ) from error
            raise DriverError(
                f"the GPIO chip cannot be opened ({error}); on a Raspberry Pi, put the user in the gpio group"
            ) from error
