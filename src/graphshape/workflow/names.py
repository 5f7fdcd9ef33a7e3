"""The files that `classify`, `evaluate` and `scan` write."""

from graphshape.io.output import MODEL_FILES

PREDICTIONS, METRICS, REPORT = "predictions.csv", "metrics.json", "report.html"
ALWAYS = [PREDICTIONS, METRICS, REPORT, *(f"model/{name}" for name in MODEL_FILES)]
ALERTS, DRAWING = "alerts.csv", "explanation.png"
RINGS, ACCOUNTS, GROUPS = "rings.csv", "accounts.csv", "groups.csv"
# The page of `evaluate`, in a folder whose `REPORT` is that of `classify`.
SECOND_REPORT = "evaluation.html"
