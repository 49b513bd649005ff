"""Times the subcommands on generated text of growing size, start-up included."""

import itertools
import random

from product import row, table

# Rows and words.
SIZES = [(1, 100), (10_000, 2_000), (100_000, 20_000)]
TOPIC_WORDS = 20
COMMANDS = [
    "train MODEL INPUT --epochs 1",
    "evaluate MODEL INPUT",
    "infer MODEL INPUT --method variational --top 5 --json",
    "infer MODEL --text waaaa",
    "topics MODEL",
    "export MODEL --to OUT",
    "report MODEL --to OUT.html",
    "sample MODEL --rows 1000",
    "show MODEL",
]


def write_text(path, rows, vocabulary):
    """Each row has five words from each of two topics, and two of any."""
    letters = itertools.product("abcdefghijklmnopqrstuvwxyz", repeat=4)
    words = ["w" + "".join(word) for word in itertools.islice(letters, vocabulary)]
    topics = [words[first : first + TOPIC_WORDS] for first in range(0, vocabulary, TOPIC_WORDS)]
    draw = random.Random(1)
    with path.open("w") as out:
        for _ in range(rows):
            chosen = [word for topic in draw.sample(topics, 2) for word in draw.sample(topic, 5)]
            print(*chosen, *draw.sample(words, 2), file=out)


def every_command(product, _options):
    for rows, vocabulary in SIZES:
        write_text(product.scratch / f"{rows}.txt", rows, vocabulary)
    table("Seconds (peak MiB)", *(f"{rows:,} rows, {words:,} words" for rows, words in SIZES))
    for command in COMMANDS:
        cells = []
        for rows, _ in SIZES:
            stem = product.scratch / str(rows)
            line = command.replace("MODEL", f"{stem}.bnet").replace("INPUT", f"{stem}.txt")
            result = product.command(line.replace("OUT", f"{stem}-out"), "--threads 1")
            cells.append(f"{result.seconds:.2f} ({result.peak_mib:.0f})")
        row(f"`{command}`", *cells)
