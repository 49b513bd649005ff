# What tests/pipelines/run.sh needs beyond Debian's packages.
name: beliefnet-pipelines
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - grpcio
  - grpcio-tools
  - protobuf
  - numpy
  - scipy
  - scikit-learn
  - pandas<3
  - pyarrow
  - pyspark=4.1
  - openjdk=17
  - python-confluent-kafka
  - pytest
  - pip
  - setuptools
  - docker-compose
  - grpcurl
  - kustomize
  - pyyaml
