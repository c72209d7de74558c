"""A servo on the kernel's hardware PWM, which is smooth and costs no processor time."""

from body.errors import DriverError, missing_library
from body.part_settings import PWM_CHANNELS, TailSettings

HERTZ = 50
PERIOD_US = 1_000_000 / HERTZ
OVERLAY_FUNCTIONS = {12: 4, 13: 4, 18: 2, 19: 2}


def overlay_line(pin: int) -> str:
    return f"dtoverlay=pwm,pin={pin},func={OVERLAY_FUNCTIONS[pin]}"


class PwmServo:
    def __init__(self, settings: TailSettings) -> None:
        try:
            from rpi_hardware_pwm import HardwarePWM, HardwarePWMException
        except ImportError as error:
            raise missing_library("rpi-hardware-pwm", error) from error
        try:
            self._pwm = HardwarePWM(PWM_CHANNELS[settings.pin], HERTZ, chip=settings.pwm_chip)
        except (HardwarePWMException, PermissionError) as error:
            # The library's own advice names the wrong file and the wrong overlay.
            if "dtoverlay" in str(error):
                raise DriverError(
                    f"hardware PWM is not enabled; add {overlay_line(settings.pin)} "
                    "to /boot/firmware/config.txt and reboot"
                ) from error
            raise DriverError("the PWM files may not be written; put the user in the gpio group") from error
        self._settings = settings
        self._pulsing = False
        self._pwm.stop()  # the kernel goes on pulsing after a crash

    def move(self, angle: float) -> None:
        shortest, longest = self._settings.min_pulse_us, self._settings.max_pulse_us
        percent = 100 * (shortest + (longest - shortest) * (angle + 90) / 180) / PERIOD_US
        if self._pulsing:
            self._pwm.change_duty_cycle(percent)
        else:
            self._pulsing = True
            self._pwm.start(percent)

    def relax(self) -> None:
        if self._pulsing:
            self._pwm.stop()
            self._pulsing = False

    def close(self) -> None:
        self.relax()
