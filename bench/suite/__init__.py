"""The benchmark suite; bench/run is its entry point."""
