"""How work is run and stored: the parallel map, the cache, progress bars, and files that are written atomically."""
