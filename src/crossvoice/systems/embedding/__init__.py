"""I-vectors and neural embeddings, under back ends that know the pair of conditions."""
