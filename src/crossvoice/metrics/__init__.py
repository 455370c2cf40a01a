"""How good scores are: error rates, condition matrices and significance."""
