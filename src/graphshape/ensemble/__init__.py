"""The loop over folds, and the blend: its weights, its calibration and its predictions."""
