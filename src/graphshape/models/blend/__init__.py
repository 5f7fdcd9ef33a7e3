"""Several kinds of model, weighted by how well each predicts labels that it has not seen."""
