"""From vectors or mixtures to scores: model synthesis, PLDA, cosine, SVMs, NAP and score normalisation."""
