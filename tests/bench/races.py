"""Time to a given quality beside the peers, on one thread each, loading aside."""

import json
import statistics
import sys

from process import Point, run
from product import row, table
from quality import MNIST, NEWS20_COUNTS

TORCH_SECONDS = 300
PAPER_LOG_LIKELIHOOD = -98.88
MALLET_PERPLEXITY = 634
# Each budget is a new run, since a run anneals over its own budget.
BUDGETS = [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1.1, 1.5, 2, 2.5, 3, 4, 6, 8, 12]


def climb(product, data, options, scoring, key, done, first_budget):
    """Trains for ever longer until `done` holds for the score, and returns every point."""
    points = []
    for budget in (budget for budget in BUDGETS if budget >= first_budget):
        trained = product.train(data[0], options, "--seconds", budget)
        score = product.evaluate(trained.model, data[1], scoring)[key]
        points.append(Point(trained.seconds, score, trained.peak_mib))
        if done(score):
            break
    return points


def report(curves):
    table("Trainer", "Seconds", "Score", "Peak MiB")
    for name, points in curves.items():
        for point in points:
            peak = f"{point.peak_mib:.0f}" if point.peak_mib else ""
            row(name, f"{point.seconds:.2f}", f"{point.score:.2f}", peak)


def note_ratio(product, what, peer_seconds, points, reached):
    first = next((point for point in points if reached(point.score)), None)
    outcome = f"{peer_seconds / first.seconds:.0f}x ({first.seconds:.2f} s)" if first else "never"
    product.note_speed(what, outcome, (first or points[-1]).peak_mib)


def plot(curves, label, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.semilogx([p.seconds for p in points], [p.score for p in points], "o-", label=name)
    axes.set(xlabel="seconds of training on one thread", ylabel=label)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def mnist(product, options):
    if options.torch is None:
        print("\nSkipped: it needs --torch.")
        return
    tables = product.scratch / "torch"
    arguments = f"DATA/mnist/train.svm.gz --features 784 --seconds {TORCH_SECONDS} --to"
    peak_mib = run(sys.executable, options.torch, *product.expand([arguments, tables])).peak_mib
    graph = ["--nodes", tables / "nodes.csv", "--edges", tables / "edges.csv"]
    imported = product.train("--kind sbn --epochs 0", *graph)
    peer = product.evaluate(imported.model, MNIST[1])["log_likelihood"]

    # The peer has the default effort. Less can only lower our scores, and saves most of the time.
    goal = max(peer, PAPER_LOG_LIKELIHOOD)
    scoring = "--effort 100", "log_likelihood"
    ours = climb(product, MNIST, "--layers 200", *scoring, lambda score: score >= goal, 0.25)
    curves = {"beliefnet": ours, "PyTorch": [Point(TORCH_SECONDS, peer, peak_mib)]}
    report(curves)
    for level in (peer, PAPER_LOG_LIKELIHOOD):
        what = f"MNIST: time to {level:.2f}, against PyTorch's {TORCH_SECONDS} s"
        note_ratio(product, what, TORCH_SECONDS, ours, lambda score, at=level: score >= at)
    if options.plots:
        plot(curves, "MNIST test log-likelihood", options.plots / "race-mnist.png")


def news20(product, options):
    from lda_peers import Corpus, Mallet, train_gensim, train_vowpal_wabbit

    corpus = Corpus(product.data / "news20")
    mallet = Mallet(corpus, product.scratch)
    model = "--likelihood softmax --layers 128"
    ours = climb(product, NEWS20_COUNTS, model, "--effort 16", "perplexity", lambda p: p < 565, 0.1)
    curves = {
        "beliefnet": ours,
        "MALLET": [mallet.train(iterations) for iterations in (50, 150, 300, 1000)],
        "Vowpal Wabbit": [train_vowpal_wabbit(corpus, product.scratch, n) for n in (1, 4, 12)],
        "gensim": [train_gensim(corpus, passes) for passes in (2, 5, 15)],
    }
    report(curves)
    # MALLET is given its first run that reaches the level, or else its best.
    peer = next(
        (point for point in curves["MALLET"] if point.score <= MALLET_PERPLEXITY),
        min(curves["MALLET"], key=lambda point: point.score),
    )
    level = min(peer.score, MALLET_PERPLEXITY)
    what = f"news20: time to {level:.0f}, against MALLET's {peer.seconds:.1f} s to {peer.score:.0f}"
    note_ratio(product, what, peer.seconds, ours, lambda score: score <= level)
    if options.plots:
        plot(curves, "news20 held-out perplexity", options.plots / "race-news20.png")

    rows, peer = corpus.observed.shape[0], mallet.infer()
    table("Inference", "Rows/s", "Perplexity", "Times MALLET")
    row("MALLET, 20 iterations", f"{rows / peer.seconds:,.0f}", f"{peer.score:.0f}", 1)
    better = []
    for how in ("--effort 1", "--effort 2", "--effort 4"):
        arguments = product.scratch / "model.bnet", NEWS20_COUNTS[1], "--threads 1 --json", how
        runs = [product.command("evaluate", *arguments) for _ in range(3)]
        results = [json.loads(each.output) for each in runs]
        seconds = statistics.median(result["seconds"] for result in results)
        perplexity, ratio = results[0]["perplexity"], peer.seconds / seconds
        row(f"`{how}`", f"{rows / seconds:,.0f}", f"{perplexity:.0f}", f"{ratio:.1f}")
        if perplexity < peer.score:
            better.append((ratio, runs[0].peak_mib))
    ratio, peak_mib = max(better, default=(0, 0))
    product.note_speed(
        "news20: inference at a better perplexity, against MALLET", f"{ratio:.1f}x", peak_mib
    )
