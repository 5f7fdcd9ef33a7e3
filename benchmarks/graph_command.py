"""Time, memory and accuracy of `classify graphs` on 1,944 generated cash flows, half labelled."""

import tempfile
from pathlib import Path

import pandas as pd
from common import print_header, print_row, run_command

from graphshape.datasets import cash_flows


def main(folder):
    flows, edges, cases = cash_flows(), folder / "flows.csv", folder / "cases.csv"
    flows.transfers.to_csv(edges, index=False)
    flows.kinds[::2].to_csv(cases)
    options = "--graph", "case", "--labels", cases, "--label", "kind", "--out", folder / "run"
    seconds, memory = run_command("classify", "graphs", edges, *options)
    predicted = pd.read_csv(folder / "run" / "predictions.csv", index_col="id")["predicted"]
    accuracy = (predicted == flows.kinds)[1::2].mean()
    print_header("Graphs", "Transfers", "Time", "Peak memory", "Accuracy on the unlabelled half")
    counts = f"{len(predicted):,}", f"{len(flows.transfers):,}"
    print_row(*counts, f"{seconds:.0f} s", f"{memory:.2f} GB", f"{100 * accuracy:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
