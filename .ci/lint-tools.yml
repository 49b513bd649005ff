# Pinned, because a new release of a linter brings new rules.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - buf=1.66
  - mypy=2.3
  - ruff=0.16
