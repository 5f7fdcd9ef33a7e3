"""A fitted model as a folder of plain files."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors
from sklearn.utils.validation import check_is_fitted

from graphshape import __version__
from graphshape.io.output import MODEL_FILES, publish
from graphshape.io.table import FilePath
from graphshape.models.base import Estimator
from graphshape.models.storage import pack, unpack
from graphshape.nn.state import torch_limits
from graphshape.runtime.errors import InputError

FORMAT = 1
MANIFEST, STATE, ARRAYS = MODEL_FILES


def model_files(model: Estimator) -> dict[str, bytes]:
    check_is_fitted(model, "schema_")
    arrays: dict[str, np.ndarray] = {}
    state = json.dumps(pack(model, arrays), allow_nan=False, separators=(",", ":"))
    files = {STATE: state.encode(), ARRAYS: safetensors.save(arrays)}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = {"format": FORMAT, "graphshape": __version__, "sha256": digests}
    return {MANIFEST: json.dumps(manifest, indent=2).encode()} | files


def save(model: Estimator, folder: FilePath) -> None:
    publish(folder, model_files(model))


def load(folder: FilePath) -> Any:
    """The estimator saved in a folder, or in its `model/`, ready to predict on the CPU.

    No code from the files is run.
    """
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
        if manifest["format"] != FORMAT:
            raise ValueError
        contents = {}
        for name in (STATE, ARRAYS):
            contents[name] = (path := folder / name).read_bytes()
            if hashlib.sha256(contents[name]).hexdigest() != manifest["sha256"][name]:
                raise ValueError
        path = folder / STATE
        with torch_limits(1):
            model = unpack(json.loads(contents[STATE]), safetensors.load(contents[ARRAYS]))
        check_is_fitted(model, "schema_")
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: This cannot be read ({error.strerror}).") from None
    except AttributeError, LookupError, RuntimeError, SafetensorError, TypeError, ValueError:
        raise InputError(
            f"{path}: The saved model is cut short or altered. Restore it from a copy, or fit anew."
        ) from None
    return model
