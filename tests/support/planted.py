"""Support tickets with known causes."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

TOPICS = {
    "disk": ["disk", "storage", "volume", "quota", "backup", "partition"],
    "login": ["login", "password", "account", "locked", "reset", "username"],
    "network": ["network", "vpn", "wifi", "router", "timeout", "latency"],
    "billing": ["billing", "invoice", "refund", "payment", "charge", "card"],
    "printer": ["printer", "toner", "paper", "jam", "scanner", "tray"],
}
WORDS = [word for words in TOPICS.values() for word in words]

# A noisy-OR network small enough to work out by hand.
CLINIC = {
    "nodes": [
        {"name": "fever", "value": 0.01},
        {"name": "cough", "value": 0.05},
        {"name": "flu", "value": 0.1},
        {"name": "cold", "value": 0.2},
    ],
    "edges": [
        {"parent": "flu", "child": "fever", "value": 0.9},
        {"parent": "flu", "child": "cough", "value": 0.5},
        {"parent": "cold", "child": "cough", "value": 0.7},
    ],
}


def tickets(rows: int, seed: int = 0) -> tuple[sparse.csr_matrix, NDArray[np.int64]]:
    """A matrix with a column for each of WORDS, and each row's main topic."""
    random = np.random.default_rng(seed)
    main = random.integers(len(TOPICS), size=rows)
    active = random.random((rows, len(TOPICS))) < 0.03
    active[np.arange(rows), main] = True
    chance = np.where(np.repeat(active, len(WORDS) // len(TOPICS), axis=1), 0.7, 0.01)
    return sparse.csr_matrix(random.random(chance.shape) < chance, dtype=np.int64), main


def token_lists(matrix: sparse.csr_matrix) -> list[list[str]]:
    return [[WORDS[i] for i in ids] for ids in np.split(matrix.indices, matrix.indptr[1:-1])]


def texts(rows: int, seed: int = 0) -> list[str]:
    return [" ".join(tokens) for tokens in token_lists(tickets(rows, seed)[0])]
