import time


def until(condition, seconds=60, what=None):
    """Returns the first truthy result of `condition`. For what another process or thread does in its own time."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s for {what or condition}"
        time.sleep(0.02)
    return result
