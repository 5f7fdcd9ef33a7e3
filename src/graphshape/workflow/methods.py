"""What `--method` names."""

from typing import Any

from graphshape.runtime.errors import check_choice

NETWORKS = {"nodes": "tri-gnn", "graphs": "sa-gcn"}


def check_method(job: str, method: str) -> None:
    check_choice(f"--method for {job}", method, ("auto", NETWORKS[job]))


def estimator_for(job: str, method: str, adversarial: bool, **running: Any) -> Any:
    from graphshape import estimators  # late, so that bad input is refused quickly

    if job == "nodes":
        return (estimators.NodeClassifier if method == "auto" else estimators.TRIGNN)(**running)
    if method == "auto":
        return estimators.GraphClassifier(adversarial=adversarial or "auto", **running)
    return estimators.SAGCN(adversarial=adversarial, **running)
