"""Comparing and inspecting recordings, and a gallery of speakers to verify and identify."""
