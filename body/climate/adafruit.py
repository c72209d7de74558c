"""A DHT22 read by adafruit-circuitpython-dht, in a worker: Blinka prints, takes over SIGTERM and can hang."""

import threading

from body.errors import DriverError, missing_library
from body.part_settings import ClimateSettings
from workers import Worker, WorkerFailed

DEADLINE_SECONDS = 20.0
HELPER_SECONDS = 3.0  # A measurement takes a tenth of this.


class AdafruitClimate:
    def __init__(self, settings: ClimateSettings) -> None:
        # The worker stays, because importing Blinka once a minute would cost more than the whole idle budget.
        self._worker = Worker(
            "climate", "body.climate.adafruit:Dht22", settings.pin, environment={"BLINKA_SKIP_DEPENDENCY_CHECK": "1"}
        )

    def read(self) -> tuple[float, float]:
        try:
            temperature_c, humidity_pct = self._worker.call("read", deadline=DEADLINE_SECONDS)
        except WorkerFailed as failure:
            if failure.kind == PinUnavailable.__name__:
                self._worker.stop()  # this also ends any helper process that still holds the pin
                raise DriverError(str(failure)) from failure
            raise
        return temperature_c, humidity_pct

    def close(self) -> None:
        self._worker.close()


class PinUnavailable(Exception):
    """The library's pulse helper did not start, or gave up."""


class Dht22:
    """Runs in the worker."""

    def __init__(self, pin: int) -> None:
        try:
            import adafruit_dht
            import board

            self._pin = getattr(board, f"D{pin}")
        except ImportError as error:
            raise missing_library("adafruit-circuitpython-dht", error) from error
        except (AttributeError, NotImplementedError, RuntimeError) as error:
            raise DriverError(
                f"Blinka finds no GPIO{pin} on this machine; it needs a Raspberry Pi and a user in the gpio group"
            ) from error
        self._number = pin
        self._open_sensor = adafruit_dht.DHT22

    def read(self) -> tuple[float, float]:
        # A new object each time cannot return a cached value, and its CPU-heavy helper runs only during the read.
        try:
            sensor = self._open_sensor(self._pin)
        except (OSError, RuntimeError) as error:
            raise self._unavailable(str(error)) from error
        # The helper reports its start before it asks for the pin. If it is refused it exits, and the library waits
        # for its answer for ever. Removing their message queue, which would outlive both, ends that wait.
        gave_up = threading.Event()

        def give_up() -> None:
            gave_up.set()
            sensor.exit()

        timer = threading.Timer(HELPER_SECONDS, give_up)
        timer.start()
        try:
            sensor.measure()
            return sensor.temperature, sensor.humidity
        except Exception as error:
            if gave_up.is_set():
                raise self._unavailable("the library's helper does not answer") from error
            if not isinstance(error, RuntimeError):
                raise
            raise DriverError(
                f"it gives no good answer ({str(error).removesuffix(' Try again.').rstrip('.')}); "
                f"check its wire to GPIO{self._number}, its 3.3 V supply and its pull-up resistor"
            ) from error
        finally:
            timer.cancel()
            timer.join()
            sensor.exit()

    def _unavailable(self, cause: str) -> PinUnavailable:
        return PinUnavailable(
            f"GPIO{self._number} cannot be used ({cause}); put the user in the gpio group, and if "
            'dtoverlay=dht11 is loaded, set climate.driver = "kernel"'
        )
