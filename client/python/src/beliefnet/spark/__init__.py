"""Data-parallel training, bulk posteriors and a streaming sink on Apache Spark.

Rows come from one column of a DataFrame: text (string), tokens (array<string>) or counts (a
pyspark.ml vector). Executors need this package and, but for `sink`, the program beliefnet-server;
only the driver talks to the server that hosts the model.
"""

from beliefnet.spark.inference import transform
from beliefnet.spark.streaming import sink
from beliefnet.spark.training import Round, train, train_step

__all__ = ["Round", "sink", "train", "train_step", "transform"]
