"""Voice activity detection (VAD): where a recording holds speech, its bandwidth, and its long-term spectrum."""
