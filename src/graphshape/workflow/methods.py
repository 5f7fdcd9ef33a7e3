"""What `--method` names."""

from typing import Any

from graphshape.runtime.errors import InputError, check_choice

NETWORKS = {"nodes": ["tri-gnn"], "graphs": ["sa-gcn"], "transfers": []}


def check_method(job: str, method: str, text_model: str | None = None) -> None:
    check_choice(f"--method for {job}", method, ("auto", *NETWORKS[job]))
    if text_model is not None and method != "auto":
        raise InputError("--text-model serves --method auto only.")


def estimator_for(
    job: str, method: str, adversarial: bool, text_model: str | None = None, **running: Any
) -> Any:
    from graphshape import estimators  # late, so that bad input is refused quickly

    running |= {"text_model": text_model} if method == "auto" else {}
    if job == "transfers":
        return estimators.TransferClassifier(**running)
    if job == "nodes":
        return (estimators.NodeClassifier if method == "auto" else estimators.TRIGNN)(**running)
    if method == "auto":
        return estimators.GraphClassifier(adversarial=adversarial or "auto", **running)
    return estimators.SAGCN(adversarial=adversarial, **running)
