"""A DHT22 read by the kernel's dht11 overlay."""

from pathlib import Path

from body.errors import DriverError
from body.part_settings import ClimateSettings

IIO_DEVICES = Path("/sys/bus/iio/devices")


class KernelClimate:
    def __init__(self, settings: ClimateSettings) -> None:
        self._pin = settings.pin

    def read(self) -> tuple[float, float]:
        device = self._find()
        try:
            # The kernel keeps a measurement for two seconds, so both files come from the same one.
            temperature = int((device / "in_temp_input").read_bytes())
            humidity = int((device / "in_humidityrelative_input").read_bytes())
        except OSError as error:
            raise DriverError(
                f"it gives no good answer ({error.strerror}); check its wire to GPIO{self._pin}, "
                "its 3.3 V supply and its pull-up resistor"
            ) from error
        return temperature / 1000, humidity / 1000

    def close(self) -> None:
        """The overlay owns the pin."""

    def _find(self) -> Path:
        for name in sorted(IIO_DEVICES.glob("iio:device*/name")):
            if b"dht11" in name.read_bytes():
                return name.parent
        raise DriverError(
            f"the kernel has no such sensor; add dtoverlay=dht11,gpiopin={self._pin} "
            "to /boot/firmware/config.txt and reboot"
        )
