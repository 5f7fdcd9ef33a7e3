"""A model's state as a folder of plain files."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from safetensors import SafetensorError
from safetensors import numpy as safetensors

from graphshape.io.output import MODEL_FILES
from graphshape.io.table import FilePath
from graphshape.persist.encoding import Arrays, decode, encode
from graphshape.persist.format_1 import migrate
from graphshape.runtime.errors import InputError
from graphshape.runtime.state import State
from graphshape.runtime.version import __version__

FORMAT = 2
READERS = {1: migrate, FORMAT: decode}
MANIFEST, STATE, ARRAYS = MODEL_FILES


def model_files(state: State) -> dict[str, bytes]:
    """Return the content of each file, by name."""
    arrays: Arrays = {}
    text = json.dumps(encode(state, arrays), allow_nan=False, separators=(",", ":"))
    files = {STATE: text.encode(), ARRAYS: safetensors.save(arrays)}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = {"format": FORMAT, "graphshape": __version__, "sha256": digests}
    return {MANIFEST: json.dumps(manifest, indent=2).encode()} | files


def read_model[Model](folder: FilePath, build: Callable[[State], Model]) -> Model:
    """Read the state in a folder, or in its `model/`, in today's format, and `build` from it."""
    folder = Path(folder)
    folder = folder / "model" if (folder / "model").is_dir() else folder
    if not any((folder / name).exists() for name in MODEL_FILES):
        raise InputError(f"{folder}: There is no saved model here. Name the --out of `classify`.")
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{folder}: The model has format {manifest['format']}, and this graphshape reads "
                f"up to {FORMAT}. Upgrade graphshape."
            )
        read, contents = READERS[manifest["format"]], {}
        for name in (STATE, ARRAYS):
            contents[name] = (path := folder / name).read_bytes()
            if hashlib.sha256(contents[name]).hexdigest() != manifest["sha256"][name]:
                raise ValueError
        path = folder / STATE
        return build(read(json.loads(contents[STATE]), safetensors.load(contents[ARRAYS])))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: This cannot be read ({error.strerror}).") from None
    except AttributeError, LookupError, SafetensorError, TypeError, ValueError:
        raise InputError(
            f"{path}: The saved model is cut short or altered. Restore it from a copy, or fit anew."
        ) from None
