"""A trained model: its recipe, its training and calibration, and its scores."""
