"""Prints the seconds of one call of the Python client, for calls.py.

Usage: python_bench ADDRESS FOLDER CALL [FORM]
"""

import collections
import csv
import sys
import time
from pathlib import Path

import numpy as np
from planted_input import ROW_WORDS
from scipy import sparse

from beliefnet import Client, Statistics


def read_rows(folder, form, words):
    if form == "text":
        return (folder / "text").read_text().splitlines()
    ids = np.fromfile(folder / "ids.bin", "<u4")
    if form == "tokens":
        return np.array(words, dtype=object)[ids].reshape(-1, ROW_WORDS).tolist()
    starts = np.arange(0, ids.size + 1, ROW_WORDS)
    return sparse.csr_matrix((np.ones(ids.size, "f4"), ids, starts), (len(starts) - 1, len(words)))


def main(address, folder, call, form=None):
    client, folder = Client(address), Path(folder)
    version = next((model.version for model in client.list_models()), 0)
    words = (folder / "vocab.txt").read_text().split()
    rows = form and read_rows(folder, form, words)
    count = (folder / "ids.bin").stat().st_size // (4 * ROW_WORDS)
    spec = {"features": {"names": words}}
    if call == "CreateModel":
        with (folder / "edges.csv").open() as edges:
            spec["graph"] = {"edges": list(csv.DictReader(edges))}
    sbn = {"sbn": {"likelihood": "LIKELIHOOD_SOFTMAX"}, "layers": [64]}
    edge = {"parent": "topic0", "child": words[0], "value": 0.5}
    statistics, model_file = folder / "statistics", folder / "model.bnet"
    calls = {
        "CreateModel": lambda: client.create_model("m", spec),
        "CreateSbn": lambda: client.create_model("m", spec | sbn),
        "Train": lambda: client.train("m", rows),
        "Infer": lambda: client.sparse_posteriors("m", rows, top_causes=5),
        "InferAll": lambda: client.posteriors("m", rows),
        "Evaluate": lambda: client.evaluate("m", rows, coherence=True),
        "EvaluateBriefly": lambda: client.evaluate("m", rows, effort=1, coherence=True),
        "Sample": lambda: collections.deque(client.sample("m", count), maxlen=0),
        "Tokenize": lambda: client.tokenize(rows),
        "ComputeStatistics": lambda: statistics.write_bytes(
            client.compute_statistics("m", version, [rows]).data
        ),
        "ApplyStatistics": lambda: client.apply_statistics(
            "m", Statistics(count, statistics.read_bytes())
        ),
        "Update": lambda: client.update("m"),
        "GetOffsets": lambda: client.get_offsets("m"),
        "GetModel": lambda: client.get_model("m"),
        "ListModels": client.list_models,
        "UpdateModel": lambda: client.update_model("m", labels={"topic0": "first"}),
        "EditGraph": lambda: client.edit_graph("m", {"edges": [edge]}),
        "DescribeCauses": lambda: client.describe_causes("m"),
        "FindNeighbours": lambda: client.find_neighbours("m", words[0]),
        "ExportGraph": lambda: client.export_graph("m"),
        "ExportModel": lambda: model_file.write_bytes(client.export_model("m")),
        "ImportModel": lambda: client.import_model("m", model_file.read_bytes(), replace=True),
        "CreateCheckpoint": lambda: client.create_checkpoint("m"),
        "ListCheckpoints": lambda: client.list_checkpoints("m"),
        "PinModel": lambda: client.pin_model("m", client.create_checkpoint("m").version),
        "RollBackModel": lambda: client.roll_back_model(
            "m", client.list_checkpoints("m")[-1].version
        ),
        "DeleteModel": lambda: client.delete_model("m"),
    }
    start = time.perf_counter()
    calls[call]()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
