import time


def until(condition, seconds=60, what=None):
    """Returns the first truthy result of `condition`. For what another process or thread does in its own time."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"still waiting after {seconds} s for {what or condition}"
        time.sleep(min(max(0.02, waited / 20), 0.2))  # Asking often takes the processor from what is awaited.
    return result
