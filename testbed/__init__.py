"""Real surroundings for the demo, the tests and the benchmarks, all on loopback."""
