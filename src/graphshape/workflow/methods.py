"""What `--method` names."""

from typing import Any

from graphshape.runtime.errors import check_choice

NETWORKS = {"nodes": "tri-gnn", "graphs": "sa-gcn"}


def check_method(job: str, method: str) -> None:
    check_choice(f"--method for {job}", method, ("auto", NETWORKS[job]))


def estimator_for(job: str, method: str, adversarial: bool, **running: Any) -> Any:
    from graphshape import models  # late, so that bad input is refused before torch loads

    if job == "nodes":
        return (models.NodeClassifier if method == "auto" else models.TRIGNN)(**running)
    if method == "auto":
        return models.GraphClassifier(adversarial=adversarial or "auto", **running)
    return models.SAGCN(adversarial=adversarial, **running)
