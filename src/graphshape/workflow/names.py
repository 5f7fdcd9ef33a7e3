"""The files in the folder that `classify` writes."""

from graphshape.io.output import MODEL_FILES

PREDICTIONS, METRICS, REPORT = "predictions.csv", "metrics.json", "report.html"
ALWAYS = [PREDICTIONS, METRICS, REPORT, *(f"model/{name}" for name in MODEL_FILES)]
ALERTS, DRAWING = "alerts.csv", "explanation.png"
