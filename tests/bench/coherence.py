"""The coherence of noisy-OR's topics beside as many of MALLET's, by one rule on test rows."""

import csv
import gzip
import json
from types import SimpleNamespace

from product import row, table

TOP_WORDS = 10


def npmi(rows, topics):
    """As in `beliefnet evaluate`, a pair that never meets counts -1, or 0 if a word is unseen."""
    import numpy as np

    present, means = (rows > 0).astype(float).tocsc(), []
    for topic in (topic for topic in topics if len(topic) > 1):
        joint = (present[:, topic].T @ present[:, topic]).toarray() / rows.shape[0]
        apart = np.outer(joint.diagonal(), joint.diagonal())
        with np.errstate(all="ignore"):
            pairs = np.where(joint > 0, np.log(joint / apart) / -np.log(joint), -1.0 * (apart > 0))
        means.append(pairs[np.triu_indices(len(topic), 1)].mean())
    return np.mean(means)


def news20(data):
    from sklearn.datasets import load_svmlight_files

    files = [data / f"news20/{part}.svm.gz" for part in ("train", "test")]
    return load_svmlight_files(files, zero_based=False)[::2]


def dblp(data):
    from sklearn.feature_extraction.text import CountVectorizer

    with gzip.open(data / "dblp/titles.tsv.gz", "rt") as file:
        titles = list(csv.reader(file, delimiter="\t"))
    train, test = ([cells[0] for cells in titles if cells[1] == part] for part in ("train", "test"))
    counter = CountVectorizer(analyzer=str.split).fit(train)
    return counter.transform(train), counter.transform(test)


def beside_mallet(product, _options):
    from lda_peers import TOPICS, Mallet
    from sklearn.datasets import dump_svmlight_file

    table("Data", "Noisy-OR", "MALLET")
    for read in (news20, dblp):
        train, test = read(product.data)
        path = product.scratch / "train.svm"
        dump_svmlight_file(train, [0] * train.shape[0], str(path), zero_based=False)
        model = product.train(path, "--features", train.shape[1], "--layers", TOPICS).model
        causes = json.loads(product.command("topics", model, "--json --top", TOP_WORDS).output)
        ours = [[word["id"] for word in cause["top_features"]] for cause in causes["causes"]]

        mallet = Mallet(SimpleNamespace(train=train, words=train.shape[1]), product.scratch)
        mallet.fit(1000)
        theirs = (-mallet.topics()).argsort(axis=1)[:, :TOP_WORDS]
        row(read.__name__, f"{npmi(test, ours):.3f}", f"{npmi(test, theirs):.3f}")
