"""The files that the manual's examples may take for granted."""

import shutil
from pathlib import Path

import planted
from server_process import make_secrets

NODES = """name,role,leak
fever,observed,0.01
cough,observed,0.05
sneezing,observed,0.05
aches,observed,0.05
itchy_eyes,observed,0.01
flu,hidden,0.05
cold,hidden,0.15
allergy,hidden,0.1
"""
EDGES = """parent,child,probability
flu,fever,0.9
flu,cough,0.6
flu,aches,0.8
cold,fever,0.1
cold,cough,0.7
cold,sneezing,0.7
allergy,sneezing,0.9
allergy,itchy_eyes,0.8
"""


def write_sample_files(folder: Path) -> None:
    tickets = [text for text in planted.texts(400) if text]
    files = {
        "tickets.txt": tickets,
        "new-tickets.txt": [text for text in planted.texts(20, seed=1) if text],
        "tickets.csv": ["id,text", *(f"T{i},{text}" for i, text in enumerate(tickets))],
        **{f"tickets/{i}.txt": [text] for i, text in enumerate(tickets[:100])},
        "baskets.csv": [text.replace(" ", ",") for text in tickets],
        "train.svm": _svmlight(400, seed=0),
        "test.svm": _svmlight(100, seed=1),
        "vocab.txt": planted.WORDS,
        "nodes.csv": NODES.splitlines(),
        "edges.csv": EDGES.splitlines(),
    }
    (folder / "tickets").mkdir()
    for name, lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))

    keys = make_secrets(folder / ".keys")
    shutil.copy(keys / "ca.pem", folder)
    for name in ("server.pem", "server.key", "client.pem", "client.key"):
        shutil.copy(keys / name.replace("client", "server"), folder / name)


def _svmlight(rows: int, seed: int) -> list[str]:
    matrix, topics = planted.tickets(rows, seed)
    return [
        " ".join([str(topic), *(f"{i + 1}:{1 + (i + number) % 3}" for i in matrix[number].indices)])
        for number, topic in enumerate(topics)
    ]
