"""The baseline and the constrained GMM of Graciarena et al., which model sessions with eigenchannels."""
