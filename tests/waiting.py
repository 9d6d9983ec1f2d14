import time


def eventually(check, seconds=120):
    """Wait until `check` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.03)
    return result
