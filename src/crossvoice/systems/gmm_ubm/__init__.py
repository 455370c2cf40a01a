"""The systems of Wu, Zheng and Xu: GMM-UBM, with models synthesised for other conditions."""
