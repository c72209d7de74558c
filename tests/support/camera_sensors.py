"""A Pi camera as libcamera presents it, as far as picamera2 needs to open and configure one."""

from collections import namedtuple
from types import SimpleNamespace
from unittest.mock import MagicMock

# Each mode's width, height and bit depth, and the rectangle of the sensor that it reads.
SENSORS = {
    "imx708": {
        (1536, 864, 10): (768, 432, 3072, 1728),
        (2304, 1296, 10): (0, 0, 4608, 2592),
        (4608, 2592, 10): (0, 0, 4608, 2592),
    },
    "imx219": {
        (*size, depth): crop
        for depth in (8, 10)
        for size, crop in {
            (640, 480): (1000, 752, 1280, 960),
            (1640, 1232): (0, 0, 3280, 2464),
            (1920, 1080): (680, 692, 1920, 1080),
            (3280, 2464): (0, 0, 3280, 2464),
        }.items()
    },
    "imx477": {
        (1332, 990, 10): (696, 528, 2664, 1980),
        (2028, 1080, 12): (0, 440, 4056, 2160),
        (2028, 1520, 12): (0, 0, 4056, 3040),
        (4056, 3040, 12): (0, 0, 4056, 3040),
    },
    "ov5647": {
        (640, 480, 10): (16, 0, 2560, 1920),
        (1296, 972, 10): (0, 0, 2592, 1944),
        (1920, 1080, 10): (348, 434, 1928, 1080),
        (2592, 1944, 10): (0, 0, 2592, 1944),
    },
}
Id = namedtuple("Id", "name")


class Sensor:
    id = "/base/soc/i2c0mux/i2c@1/camera@1a"
    properties = {Id("ColorFilterArrangement"): 0}

    def __init__(self, modes):
        self.modes, self.mode = modes, max(modes)
        self.acquire = self.release = lambda: None

    @property
    def controls(self):
        import libcamera

        crop = libcamera.Rectangle(*self.modes[self.mode])
        limits = {"ScalerCrop": crop, "FrameDurationLimits": 33_333, "ExposureTime": 100}
        return {Id(name): SimpleNamespace(min=value, max=value, default=value) for name, value in limits.items()}

    def generate_configuration(self, roles):
        import libcamera

        sizes = {}
        for width, height, depth in self.modes:
            sizes.setdefault(f"SRGGB{depth}" + "_CSI2P" * (depth > 8), []).append(libcamera.Size(width, height))
        streams = [MagicMock(formats=SimpleNamespace(pixel_formats=list(sizes), sizes=sizes.get)) for _ in roles]
        return MagicMock(at=streams.__getitem__)

    def configure(self, configuration):
        self.mode = (*configuration.sensor_config.output_size, configuration.sensor_config.bit_depth)
