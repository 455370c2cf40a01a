"""From raw scores to likelihood ratios: folds, trials, the calibrator, its thresholds and intervals."""
