"""Training a speaker encoder with PyTorch. docs/training-an-encoder.md is its manual."""
