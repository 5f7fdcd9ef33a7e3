import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from saved_models import FOLDER, KINDS, data_for

import graphshape as gs
from graphshape.models.storage import pack, unpack


@pytest.mark.parametrize("kind", KINDS)
def test_committed_models_open_whole_and_predict_as_they_did(kind, tmp_path):
    model = gs.load(FOLDER / kind)
    assert type(model).__name__ == kind
    found = [model.predict_proba(data_for(kind, size))[:, 0] for size in (60, 44)]
    assert np.concatenate(found) == pytest.approx(np.loadtxt(FOLDER / f"{kind}.txt"), abs=1e-3)
    assert len(model.explain(data_for(kind), 50).reasons) > 0
    model.save(tmp_path)
    assert (tmp_path / "model.json").read_bytes() == (FOLDER / kind / "model.json").read_bytes()


@pytest.mark.parametrize(
    "model",
    [
        gs.NodeClassifier(folds=2, random_state=np.random.RandomState(0)),
        gs.TRIGNN("attribute", add=0.05, alpha=0.3, mu=0.5, epochs=5, folds=2, random_state=0),
        gs.GraphClassifier(folds=2, adversarial=False, random_state=0),
        gs.SAGCN(epochs=1, folds=2, random_state=0),
    ],
    ids=KINDS,
)
def test_loaded_predictions_equal_the_fitted_ones(model, tmp_path):
    kind = "TRIGNN" if isinstance(model, gs.NodeClassifier) else type(model).__name__
    model.fit(data_for(kind), {row: bool(row % 2) for row in range(30)}).save(tmp_path / "model")
    loaded = gs.load(tmp_path)
    for data in (data_for(kind), data_for(kind, 44)):
        assert np.allclose(loaded.predict_proba(data), model.predict_proba(data), rtol=0, atol=1e-6)
        assert np.array_equal(loaded.unfamiliar(data), model.unfamiliar(data))
    assert loaded.predict(data).dtype == bool


def test_values_keep_their_types():
    values = [("a", 1), {1: np.inf, "1": None}, pd.Timestamp("2026-03-01", tz="UTC"), 2**70, "=é"]
    labels = pd.Series([0, 1], pd.Index([("a", 1), 7], tupleize_cols=False))
    arrays = {}
    text = json.dumps(pack([values, labels], arrays), allow_nan=False)
    found, series = unpack(json.loads(text), arrays)
    assert found == values
    assert series.equals(labels)
    with pytest.raises(gs.InputError, match="cannot be saved"):
        pack(frozenset(), {})


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FOLDER / "SAGCN", tmp_path / "copy")


@pytest.mark.parametrize("name", ["manifest.json", "model.json", "arrays.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "altered", "empty", "gone"])
def test_a_damaged_file_gets_a_clear_error(copy, name, damage):
    content = (copy / name).read_bytes()
    altered = content[:-20] + bytes([content[-20] ^ 1]) + content[-19:]
    (copy / name).unlink()
    if damage != "gone":
        (copy / name).write_bytes({"cut": content[:-9], "altered": altered, "empty": b""}[damage])
    with pytest.raises(gs.InputError, match=r"cut short or altered|cannot be read"):
        gs.load(copy)


def test_a_newer_format_and_an_empty_folder_are_named(copy, tmp_path):
    (copy / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(gs.InputError, match=r"format 2.*Upgrade"):
        gs.load(copy)
    with pytest.raises(gs.InputError, match="no saved model"):
        gs.load(tmp_path)


@pytest.mark.parametrize("state", [{"pathlib.Path": {"name": "x"}}, {"eval": "1"}, [1]])
def test_only_listed_types_are_built(copy, state):
    manifest, content = json.loads((copy / "manifest.json").read_text()), json.dumps(state).encode()
    manifest["sha256"]["model.json"] = hashlib.sha256(content).hexdigest()
    (copy / "model.json").write_bytes(content)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(gs.InputError, match="altered"):
        gs.load(copy)
