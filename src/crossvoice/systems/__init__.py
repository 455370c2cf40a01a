"""The speaker verification systems, behind one protocol."""
