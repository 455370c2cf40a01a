"""The MLLR and word N-gram systems of Graciarena et al., which train a machine for each speaker."""
