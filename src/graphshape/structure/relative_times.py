"""When each node of a small graph is active, within that graph's own span of time."""

import numpy as np
import pandas as pd

from graphshape.graph import GraphSet


def relative_times(graphs: GraphSet) -> pd.DataFrame:
    """Return when each node of the union first and last received and sent; NaN if it never did.

    Times run from 0 at its graph's first transfer to 1 at the last, so neither the calendar nor
    the unit shows.
    """
    union = graphs.union
    arcs, columns = union.arcs, dict[str, pd.Series]()
    times = pd.Series(np.nan if arcs.time is None else arcs.time, range(len(arcs)), dtype=float)
    by_graph = times.groupby(graphs.owners[arcs.source])
    start, end = by_graph.transform("min"), by_graph.transform("max")
    shares = ((times - start) / (end - start).where(end > start, 1)).round(6)
    for side, ends in (("in", arcs.target), ("out", arcs.source)):
        by_node = shares.groupby(ends)
        columns |= {f"{side}_first_time": by_node.min(), f"{side}_last_time": by_node.max()}
    return pd.DataFrame(columns).reindex(range(union.n_nodes)).set_axis(union.ids)
