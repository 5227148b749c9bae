"""Made-up artifacts for the examples, tests and benchmarks. They use none of the product."""
