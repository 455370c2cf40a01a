"""Training of the network that tells a voice from other sound, for crossvoice.vad.voice."""
