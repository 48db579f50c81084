"""The benchmarks. scripts/bench and scripts/demo run them."""
