"""Generates rows with known causes, in every form that a client can send."""

import itertools
import string

import numpy as np

TOPIC_WORDS = 20
# client_bench.cc and python_bench.py read rows of this length.
ROW_WORDS = 12


def write_lines(path, lines):
    with path.open("w") as out:
        out.writelines(f"{line}\n" for line in lines)


def vocabulary(features, random):
    """Distinct words of five to ten letters, none of them a stop word. The first is "qaaaa"."""
    stems = itertools.product(string.ascii_lowercase, repeat=4)
    lengths = [0, *random.integers(6, size=features - 1)]
    return [f"q{''.join(stem)}{'ation'[:n]}" for stem, n in zip(stems, lengths, strict=False)]


def edges(words, random):
    """Each word has its own topic and another for parents, and ten topics share an area."""
    topics = len(words) // TOPIC_WORDS
    yield "parent,child"
    for index, (word, step) in enumerate(
        zip(words, random.integers(1, topics, size=len(words)), strict=True)
    ):
        yield f"topic{index // TOPIC_WORDS},{word}"
        yield f"topic{(index // TOPIC_WORDS + step) % topics},{word}"
    yield from (f"area{topic // 10},topic{topic}" for topic in range(topics))


def write(folder, rows, features):
    """Each row has five words of each of two topics, and two of any."""
    random = np.random.default_rng(features)
    topics = random.integers(features // TOPIC_WORDS, size=(rows, 2)).repeat(5, axis=1)
    topical = topics * TOPIC_WORDS + random.integers(TOPIC_WORDS, size=topics.shape)
    ids = np.sort(np.hstack([topical, random.integers(features, size=(rows, 2))]))
    words = vocabulary(features, random)
    folder.mkdir()
    ids.astype("<u4").tofile(folder / "ids.bin")
    write_lines(folder / "vocab.txt", words)
    write_lines(folder / "edges.csv", edges(words, random))
    write_lines(folder / "edit.csv", ["parent,child,probability", f"topic0,{words[0]},0.5"])
    tokens = np.array(words, dtype=object)[ids].tolist()
    write_lines(folder / "text", map(" ".join, tokens))
    write_lines(folder / "tokens", map(",".join, tokens))
    entries = np.array([f"{number + 1}:1" for number in range(features)], dtype=object)[ids]
    write_lines(folder / "ids", ("0 " + " ".join(row) for row in entries.tolist()))
