"""Simulated channels: clean speech as a telephone, a distant microphone or a change of vocal effort would give it.

Judgement: the ranges and probabilities in this package are design choices, and were not fitted to measured devices,
rooms or talkers. docs/simulation.md compares the simulated vocal effort with real speech.
"""
