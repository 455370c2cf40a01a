"""From a recording to its features: cepstra, PLP, encoders, feature normalisation and mapping."""
