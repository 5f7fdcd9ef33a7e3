import pandas as pd
from typer.testing import CliRunner

from graphshape.cli import app


def test_demo_recovers_what_was_planted(tmp_path):
    result = CliRunner().invoke(app, ["demo", "--out", str(tmp_path)], catch_exceptions=False)
    for job, name, least in [("nodes", "true_roles.csv", 0.88), ("graphs", "true_kinds.csv", 0.7)]:
        table = pd.read_csv(tmp_path / job / "predictions.csv", index_col="id")
        truth = pd.read_csv(tmp_path / name, index_col=0).iloc[:, 0]
        accuracy = (table["predicted"] == truth)[table["given"].isna()].mean()
        assert accuracy > least
        assert f"True accuracy: {accuracy:.1%}" in result.stdout
    alerts, rings = (
        pd.read_csv(tmp_path / name) for name in ("rings/alerts.csv", "true_rings.csv")
    )
    right = alerts["id"].isin(rings["account"]).sum()
    assert right > 50 and f"Of the top 100 alerts, {right} are right" in result.stdout
