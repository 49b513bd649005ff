# The peers that tests/bench/run.py measures beside beliefnet.
name: beliefnet-bench
channels:
  - conda-forge
dependencies:
  - python=3.11
  - gensim
  - mallet
  - matplotlib-base
  - pytorch-cpu
  - scikit-learn
  - setuptools<80  # vowpalwabbit imports pkg_resources
  - vowpalwabbit
