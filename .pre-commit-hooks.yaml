# Content decides what is an artifact, so the hooks take any file but source code and prose,
# which may quote one. A log saved as UTF-16 or gzip counts as binary to pre-commit.
- id: ipuart-schema
  name: validate artifacts, goldens and ipuart settings
  description: Holds each file to its schema, and applies no rule.
  entry: ipuart check --skip-others --schema-only
  language: python
  exclude_types: &source [python, markdown, rst, c, c++, rust, shell, jupyter, image]

- id: ipuart-check
  name: check accelerator artifacts
  description: Applies schemas, rules and expectations.
  entry: ipuart check --skip-others --jobs 1
  language: python
  exclude_types: *source
