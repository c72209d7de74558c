import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import MagicMock, create_autospec

import pytest
from PIL import Image

from body import CameraSettings, PartUnavailable
from body.camera import picamera
from body.errors import DriverError
from tests.support.camera_sensors import SENSORS, Sensor
from tests.support.waiting import until

installed = pytest.mark.skipif(not importlib.util.find_spec("picamera2"), reason="picamera2 is not installed")
HASTY = {"settle_seconds": 0, "timeout_seconds": 0.05}


@pytest.fixture
def library(lowest_layer):
    return pytest.importorskip("picamera2")


@pytest.fixture
def camera(library, monkeypatch):
    """Has the real class's methods and signatures, and gives a frame of the configured size."""
    camera_class = create_autospec(library.Picamera2)
    camera = camera_class.return_value
    camera.sensor_resolution, camera.camera_controls = (4608, 2592), {"AfMode": (0, 2, 0)}
    camera.camera_properties = {"ColorFilterArrangement": 0}
    camera.capture_request.return_value = request = create_autospec(library.CompletedRequest, instance=True)
    request.make_image.side_effect = lambda name: Image.new(
        "RGB", camera.create_still_configuration.call_args.kwargs["main"]["size"]
    )
    camera.real_class = library.Picamera2
    monkeypatch.setattr(library, "Picamera2", camera_class)
    return camera


@pytest.fixture
def loose_ribbon(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).with_name("wedging_camera"))
    monkeypatch.setenv("LOOSE_RIBBON", str(tmp_path / "loose"))
    return tmp_path / "loose"


@pytest.mark.parametrize(("rotation", "size"), [(0, (1280, 720)), (90, (540, 960))])
def test_a_capture_focuses_takes_a_fresh_frame_and_stops_the_sensor(camera, rotation, size):
    capture = picamera.Picamera(CameraSettings(rotation=rotation, **HASTY)).capture()
    assert ((capture.width, capture.height), capture.simulated) == (size, False)
    assert [name for name, _, _ in camera.method_calls][2:] == ["start", "autofocus_cycle", "capture_request", "stop"]
    camera.capture_request.assert_called_once_with(wait=0.05, flush=True)
    camera.capture_request.return_value.release.assert_called_once_with()


@pytest.mark.parametrize(
    ("model", "settings", "mode"),
    [
        ("imx708", {}, (2304, 1296, 10)),
        ("imx708", {"width": 320}, (2304, 1296, 10)),
        ("imx708", {"width": 3000, "height": 3000}, (4608, 2592, 10)),
        ("imx219", {"width": 640}, (1640, 1232, 10)),
        ("imx219", {"width": 1920, "height": 1080, "rotation": 90}, (1640, 1232, 10)),
        ("imx477", {}, (2028, 1520, 12)),
        ("ov5647", {"width": 1500, "height": 1500}, (2592, 1944, 10)),
    ],
)
def test_the_real_library_sets_a_sensor_mode_that_sees_the_whole_field(library, monkeypatch, model, settings, mode):
    sensor = Sensor(SENSORS[model])
    monkeypatch.setattr(library.Picamera2, "_cm", MagicMock(cms=MagicMock(cameras=[sensor])))
    monkeypatch.setattr(sys.modules["picamera2.picamera2"], "DmaAllocator", MagicMock())
    driver = picamera.Picamera(CameraSettings(**settings))
    driver._open()
    chosen = sensor.mode
    driver._camera.configure(driver._camera.create_still_configuration(main={"size": (1280, 720)}))
    driver.close()
    assert chosen == mode
    assert model != "imx708" or sensor.mode == (1536, 864, 10), "left to itself, the library crops"


def test_a_fixed_lens_is_not_focused_and_the_camera_is_opened_once(camera):
    camera.camera_controls = {}
    driver = picamera.Picamera(CameraSettings(**HASTY))
    driver.capture()
    driver.capture()
    assert (camera.autofocus_cycle.call_count, camera.configure.call_count) == (0, 1)


def test_a_usb_camera_gives_no_exposure_time_and_still_a_picture(camera):
    camera.camera_properties, camera.camera_controls = {}, {}
    frame = camera.capture_request.return_value
    frame.get_metadata.return_value = {"SensorTimestamp": 1}
    webcam = object.__new__(camera.real_class)
    webcam._reset_flags()
    webcam.close = lambda: None
    webcam.completed_requests.append(frame)
    webcam.dispatch_functions = lambda functions, *_: [function() for function in functions][-1][1]
    camera.capture_request.side_effect = webcam.capture_request
    assert picamera.Picamera(CameraSettings(**HASTY)).capture().width == 1280


def test_without_frames_the_real_job_queue_times_out_and_is_emptied_before_closing(camera, monkeypatch):
    monkeypatch.setattr(picamera, "FOCUS_SECONDS", 0.05)
    frameless = object.__new__(camera.real_class)
    frameless._reset_flags()
    frameless.set_controls = frameless.close = lambda *_: None
    for name in ("autofocus_cycle", "capture_request", "cancel_all_and_flush"):
        getattr(camera, name).side_effect = getattr(frameless, name)
    jobs_at_close = []
    camera.close.side_effect = lambda: jobs_at_close.append(len(frameless._job_list))
    driver = picamera.Picamera(CameraSettings(**HASTY))
    with pytest.raises(DriverError, match="ribbon"):
        driver.capture()
    assert len(frameless._job_list) == 1
    driver.close()
    assert jobs_at_close == [0]


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (RuntimeError("Camera __init__ sequence did not complete."), "other program"),
        (PermissionError(13, "Permission denied", "/dev/dma_heap/linux,cma"), "video group"),
    ],
)
def test_a_camera_that_does_not_open_is_explained(library, camera, error, remedy):
    library.Picamera2.side_effect = error
    with pytest.raises(DriverError, match=remedy):
        picamera.Picamera(CameraSettings()).capture()


@installed
def test_the_real_library_finds_no_camera(lowest_layer, make_body, workers_named):
    body = make_body(real=["camera"])
    assert "no camera was found" in body.problems()[0]
    assert workers_named("camera") == []


def test_a_wedged_camera_fails_by_the_deadline_while_the_rest_goes_on(
    loose_ribbon, make_body, clock, monkeypatch, workers_named
):
    monkeypatch.setattr(picamera, "FOCUS_SECONDS", 0)
    monkeypatch.setattr(picamera, "ENCODE_SECONDS", 2)
    monkeypatch.setattr("body.parts.SimulatedCamera", lambda settings, source: picamera.PiCameraDriver(settings))
    loose_ribbon.touch()
    body = make_body(camera=HASTY)
    with ThreadPoolExecutor() as pool:
        looking = pool.submit(body.capture)
        until(lambda: set(body.state().ring) == {"#ffffff"})
        body.wag()
        clock.advance(0.1)
        assert body.state().tail_angle > 0
        with pytest.raises(PartUnavailable, match="loose cable"):
            looking.result()
    assert workers_named("camera") == []
    loose_ribbon.unlink()
    assert (body.capture().width, body.problems()) == (640, [])


def test_an_idle_camera_is_released(loose_ribbon, make_body, workers_named):
    body = make_body(real=["camera"], camera=HASTY | {"idle_seconds": 0.2})
    assert body.capture().simulated is False
    until(lambda: not workers_named("camera"))
