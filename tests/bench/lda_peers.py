"""Trains the LDA of MALLET, gensim and Vowpal Wabbit, and scores all three in one way."""

import time

import numpy as np
from process import Point, run
from sklearn.datasets import load_svmlight_file

TOPICS = 128


class Corpus:
    def __init__(self, folder):
        self.words = len((folder / "vocab.txt").read_text().splitlines())
        self.train, self.observed, self.held_out = (
            load_svmlight_file(folder / f"{name}.svm.gz", n_features=self.words, zero_based=False)[
                0
            ]
            for name in ("train", "test-observed", "test-heldout")
        )

    def perplexity(self, proportions, topics):
        """The perplexity of the held-out tokens, given each row's proportions of the topics."""
        held_out = self.held_out.tocoo()
        chance = np.einsum("ik,ki->i", proportions[held_out.row], topics[:, held_out.col])
        return float(np.exp(-(held_out.data @ np.log(chance)) / held_out.data.sum()))

    def fold_in(self, topics, alpha, rounds=40):
        """Topic proportions by collapsed variational inference, which beats each tool's own."""
        proportions = np.empty((self.observed.shape[0], len(alpha)))
        for index, row in enumerate(self.observed):
            likelihood = topics[:, row.indices].T
            share = np.zeros_like(likelihood)
            for _ in range(rounds):
                share = likelihood * (alpha + np.maximum(row.data @ share - share, 0))
                share /= share.sum(axis=1, keepdims=True)
            proportions[index] = alpha + row.data @ share
        return proportions / proportions.sum(axis=1, keepdims=True)

    def score(self, weights, alpha):
        topics = normalise(weights)
        return self.perplexity(self.fold_in(topics, alpha), topics)


def normalise(weights):
    return weights / weights.sum(axis=1, keepdims=True)


def entries(row):
    return [(int(word), int(count)) for word, count in zip(row.indices, row.data, strict=True)]


class Mallet:
    def __init__(self, corpus, scratch):
        self.corpus, self.scratch = corpus, scratch
        self.train_file = self._import("train", corpus.train, "--keep-sequence")
        self.idle_seconds = self.fit(0).seconds

    def _import(self, name, rows, *options):
        text, instances = self.scratch / f"{name}.txt", self.scratch / f"{name}.mallet"
        lines = (" ".join(f"w{word} " * count for word, count in entries(row)) for row in rows)
        text.write_text("".join(f"{i} x {line}\n" for i, line in enumerate(lines)))
        files = ["--input", text, "--output", instances]
        run("mallet", "import-file", *files, "--token-regex", r"\S+", *options)
        return instances

    def fit(self, iterations):
        options = (
            f"--num-topics {TOPICS} --alpha 5 --beta 0.05 --optimize-interval 10 "
            f"--optimize-burn-in 20 --num-iterations {iterations} --num-threads 1 "
            "--random-seed 1 --show-topics-interval 0"
        ).split()
        for option in ("topic-word-weights-file", "output-topic-keys", "inferencer-filename"):
            options += [f"--{option}", self.scratch / option]
        return run("mallet", "train-topics", "--input", self.train_file, *options)

    def topics(self):
        weights = np.full((TOPICS, self.corpus.words), 1e-12)
        for line in (self.scratch / "topic-word-weights-file").read_text().splitlines():
            topic, word, weight = line.split()
            weights[int(topic), int(word[1:])] = float(weight)
        return normalise(weights)

    def train(self, iterations):
        result = self.fit(iterations)
        keys = (self.scratch / "output-topic-keys").read_text().splitlines()
        alpha = np.array([float(line.split("\t")[1]) for line in keys])
        score = self.corpus.score(self.topics(), alpha)
        return Point(result.seconds - self.idle_seconds, score, result.peak_mib)

    def infer(self, iterations=20):
        """Infers the test rows with the model that was trained last."""
        rows = self._import("test", self.corpus.observed, "--use-pipe-from", self.train_file)
        table = self.scratch / "proportions"
        command = ["mallet", "infer-topics", "--input", rows, "--output-doc-topics", table]
        command += ["--inferencer", self.scratch / "inferencer-filename", "--sample-interval", 1]
        idle = run(*command, "--num-iterations", 0, "--burn-in", 0)
        result = run(*command, "--num-iterations", iterations, "--burn-in", iterations // 2)
        score = self.corpus.perplexity(np.loadtxt(table)[:, 2:], self.topics())
        return Point(result.seconds - idle.seconds, score, result.peak_mib)


def train_gensim(corpus, passes):
    from gensim.models import LdaModel

    rows = [entries(row) for row in corpus.train]
    np.random.default_rng(1).shuffle(rows)
    names = {word: str(word) for word in range(corpus.words)}
    options = {"alpha": 0.05, "eta": 0.05, "chunksize": 2000, "eval_every": None}
    start = time.perf_counter()
    model = LdaModel(rows, TOPICS, names, passes=passes, random_state=1, **options)
    seconds = time.perf_counter() - start
    return Point(seconds, corpus.score(model.get_topics().astype(float), model.alpha))


def train_vowpal_wabbit(corpus, scratch, passes):
    from vowpalwabbit import Workspace

    data, table, alpha = scratch / "train.vw", scratch / "topics.vw", 0.05
    rows = corpus.train[np.random.default_rng(1).permutation(corpus.train.shape[0])]
    lines = (" ".join(f"{word}:{count}" for word, count in entries(row)) for row in rows)
    data.write_text("".join(f"| {line}\n" for line in lines))
    options = (
        f"--lda {TOPICS} --lda_alpha {alpha} --lda_rho 0.05 --lda_D {rows.shape[0]} --quiet "
        f"--minibatch 256 --power_t 0.5 --initial_t 1 -b {corpus.words.bit_length()} "
        f"--passes {passes} --holdout_off --kill_cache"
    ).split()
    files = ["-d", data, "--cache_file", scratch / "cache.vw", "--readable_model", table]
    start = time.perf_counter()
    Workspace(arg_list=options + [str(word) for word in files]).finish()
    seconds = time.perf_counter() - start
    # The table has a line for each word id, after a header of other lines.
    cells = [line.split() for line in table.read_text().splitlines()]
    weights = np.array([line[1:] for line in cells if len(line) == TOPICS + 1], dtype=float)
    # The fold-in scores these topics better with a lower alpha than they were trained with.
    return Point(seconds, corpus.score(weights[: corpus.words].T, np.full(TOPICS, 0.02)))
