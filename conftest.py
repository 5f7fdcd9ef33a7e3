"""Set-up shared by the tests and the docstring examples."""

import hashlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent

# numba's cache misses edits to a kernel's callees in other files, so key it on all kernels.
_sources = [path.read_bytes() for path in sorted((ROOT / "src").rglob("*.py"))]
_digest = hashlib.sha256(b"".join(text for text in _sources if b"kernel\n" in text)).hexdigest()
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache" / _digest[:12])


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GRAPHSHAPE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set GRAPHSHAPE_DATA")
    return folder
