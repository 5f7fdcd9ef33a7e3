import logging

import pytest


@pytest.fixture
def save(tmp_path, caplog):
    """Writes a file, and gives its path. Notes are captured from here on."""
    caplog.set_level(logging.INFO, "graphshape")

    def write(text, name="edges.csv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
