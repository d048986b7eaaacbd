"""The GPU side: runs a `Call` through CuPy. `driver` and `counters` load without it."""
