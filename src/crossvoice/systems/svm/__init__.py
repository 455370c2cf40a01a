"""The MLLR and word N-gram systems of Graciarena et al., which train an SVM for each speaker."""
