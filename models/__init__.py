"""Models fit, predict, save and load. They know no folds and no metrics."""
