import hashlib
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from saved_models import CASES, FOLDER, KINDS, LATER_CASES, data_for

import graphshape as gs
from graphshape.evaluate import attacks
from graphshape.features import FAMILIES, Meaning
from graphshape.features.adjacency import Diffusion
from graphshape.features.encoding import Scale
from graphshape.learners import LEARNERS
from graphshape.persist.encoding import decode, encode
from graphshape.persist.files import FORMAT


@pytest.mark.parametrize(
    ("kind", "version"),
    [(kind, 1) for kind in CASES] + [(kind, FORMAT) for kind in CASES + LATER_CASES],
)
def test_committed_models_predict_and_explain_as_they_did(kind, version, tmp_path):
    folder = FOLDER / f"format_{version}" / kind
    gs.load(folder).save(tmp_path)
    model = gs.load(tmp_path)
    assert kind.startswith(type(model).__name__)
    first = [model.predict_proba(data_for(kind, size))[:, 0] for size in (60, 44)]
    assert np.concatenate(first) == pytest.approx(np.loadtxt(folder.with_suffix(".txt")), abs=1e-3)
    expected = pd.read_csv(folder.with_suffix(".csv"), dtype={"column": str, "over": str}).fillna(
        ""
    )
    reasons = model.explain(data_for(kind), 50).reasons[expected.columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(reasons, expected, check_dtype=False, atol=2e-3)
    assert model.drift(data_for(kind)).empty
    assert model.unfamiliar(data_for(kind)).mean() < 0.1
    if version == FORMAT:
        assert (tmp_path / "model.json").read_bytes() == (folder / "model.json").read_bytes()


def test_every_learner_and_family_is_on_record():
    text = "".join(path.read_text() for path in FOLDER.glob(f"format_{FORMAT}/*/model.json"))
    assert {*LEARNERS, *FAMILIES} - set(re.findall('"key":"([^"]*)"', text)) == set()


@pytest.mark.parametrize("kind", CASES)
def test_rewording_changes_only_words(kind, monkeypatch):
    data, folder = data_for(kind, 44), FOLDER / f"format_{FORMAT}" / kind
    data = attacks.blur_amounts(data, 2)
    before = gs.load(folder).unfamiliar(data), gs.load(folder).drift(data)
    for family in FAMILIES.values():
        monkeypatch.setattr(
            type(family), "describe", lambda _, name, state=None: Meaning(name.upper())
        )
    model = gs.load(folder)
    assert np.array_equal(model.unfamiliar(data), before[0])
    assert model.drift(data)["shift"].equals(before[1]["shift"])
    assert set(model.drift(data)["column"]) != set(before[1]["column"])


def test_a_changed_default_leaves_a_saved_model_alone(monkeypatch):
    folder, data = FOLDER / f"format_{FORMAT}" / "NodeClassifier", data_for("NodeClassifier", 44)
    before = gs.load(folder).predict_proba(data, same_ids=True)
    monkeypatch.setattr(Scale, "clip", 0.1)
    monkeypatch.setattr(Diffusion.__init__, "__defaults__", (1, 0.1))
    monkeypatch.setattr(LEARNERS["prototypes"], "inverse_temperature", 1.0)
    assert np.array_equal(gs.load(folder).predict_proba(data, same_ids=True), before)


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
    values += [{"$array": "x"}, {}]
    labels = pd.Series([0, 1], pd.Index([("a", 1), 7], tupleize_cols=False))
    arrays = {}
    text = json.dumps(encode([values, labels], arrays), allow_nan=False)
    found, series = decode(json.loads(text), arrays)
    assert found == values
    assert series.equals(labels)
    with pytest.raises(gs.InputError, match="cannot be saved"):
        encode(frozenset(), {})


@pytest.fixture(params=range(1, FORMAT + 1))
def copy(tmp_path, request):
    return shutil.copytree(FOLDER / f"format_{request.param}" / "SAGCN", tmp_path / "copy")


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
    (copy / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(gs.InputError, match=r"format 99.*Upgrade"):
        gs.load(copy)
    with pytest.raises(gs.InputError, match="no saved model"):
        gs.load(tmp_path)


@pytest.mark.parametrize(
    "state",
    [{"pathlib.Path": {"name": "x"}}, {"$eval": "1"}, {"estimator": "Path", "parameters": {}}, [1]],
)
def test_no_type_is_built_by_a_name_in_the_file(copy, state):
    manifest, content = json.loads((copy / "manifest.json").read_text()), json.dumps(state).encode()
    manifest["sha256"]["model.json"] = hashlib.sha256(content).hexdigest()
    (copy / "model.json").write_bytes(content)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(gs.InputError, match="altered"):
        gs.load(copy)
