"""Rates beside their baselines, from the command line and the C++ benchmark programs."""

import collections
import gzip
import re
import statistics
import timeit

from product import row, table
from quality import MNIST, NEWS20_COUNTS, peer_graph, words

TINY = "Noisy-OR, tiny20"
TRAINING_RUNS = {
    TINY: (words("tiny20")[0], peer_graph("tiny20"), "--epochs 30"),
    "Noisy-OR, news20": (words("news20")[0], peer_graph("news20"), "--epochs 4"),
    "Noisy-OR, news20, its own graph": (words("news20")[0], "--epochs 4"),
    "SBN 200, MNIST": (MNIST[0], "--layers 200 --epochs 1"),
    "SBN 128, news20": (NEWS20_COUNTS[0], "--likelihood softmax --layers 128 --epochs 4"),
}
ROUNDS = 15
NEAR_NANOSECONDS, FAR_NANOSECONDS = 220, 300


def show(product, program, arguments, figures=None):
    """Prints a program's output. `figures` maps a measure to a pattern for its result there."""
    result = product.run(program, arguments)
    print(f"\n`{program} {arguments}`\n\n```text\n{result.output}```", flush=True)
    for measure, pattern in (figures or {}).items():
        found = re.findall(pattern, result.output)
        if not found:
            raise RuntimeError(f"{program} printed nothing like {pattern}")
        product.note_speed(measure, ", ".join(found), result.peak_mib)


def train_on_two_cores(product, arguments):
    """Also says whether the cores were near each other, far, or not the same before and after."""
    before = float(product.run("core_distance").output)
    trained = product.train(*arguments, "--no-early-stop", threads=2)
    low, high = sorted((before, float(product.run("core_distance").output)))
    return trained, "near" if high < NEAR_NANOSECONDS else "far" if low > FAR_NANOSECONDS else ""


def median_rate(runs):
    return statistics.median(run.rows_per_second for run in runs)


def threads(product, options):
    # Rounds go through all the jobs, since the cores may stay where they are for a minute.
    runs = {name: collections.defaultdict(list) for name in TRAINING_RUNS}
    for _ in range(ROUNDS):
        for name, arguments in TRAINING_RUNS.items():
            runs[name]["one"].append(product.train(*arguments, "--no-early-stop"))
            trained, place = train_on_two_cores(product, arguments)
            runs[name]["all"].append(trained)
            runs[name][place].append(trained)
    table("Training", "Rows/s on one thread", "Two threads", "Near cores", "Far cores")
    for name, by_place in runs.items():
        one = median_rate(by_place["one"])
        groups = (by_place[place] for place in ("all", "near", "far"))
        gains = [f"{median_rate(g) / one:.2f}x ({len(g)})" if g else "" for g in groups]
        row(name, f"{one:,.0f}", *gains)
        product.note_speed(f"Two threads: {name}", gains[0], by_place["all"][0].peak_mib)
        if name == TINY and options.jax_rate:
            ratio = f"{one / options.jax_rate:.0f}x"
            product.note_speed(f"{name}, against JAX", ratio, by_place["one"][0].peak_mib)


def kernels(product, _options):
    reference = {"Noisy-OR, news20, against the scalar reference": r"one thread \d+ \((\d+x)"}
    show(product, "noisy_or_bench", "rate DATA/news20", reference)
    sweeps = {"Gibbs sweep in sgemms, widest vectors first": r"([\d.]+) times the sgemm"}
    show(product, "sbn_bench", "sweep DATA/mnist/train.svm.gz", sweeps)


def paper_size(product, _options):
    folder = product.scratch / "planted"
    folder.mkdir()
    product.run("noisy_or_bench", "write", folder)
    table("Graph", "Seconds", "Rows/s", "Peak MiB")
    for name, *graph in (("Given", "--edges", folder / "edges.csv"), ("Learned",)):
        trained = product.train(folder / "train.svm", "--features 200000 --epochs 1", *graph)
        rate = f"{trained.rows_per_second:,.0f}"
        row(name, f"{trained.seconds:.1f}", rate, f"{trained.peak_mib:.0f}")
        what = f"Noisy-OR, 200,000 features, {name.lower()} graph"
        product.note_speed(what, f"{rate} rows/s", trained.peak_mib)
    show(product, "noisy_or_bench", "scale")


def reader(product, _options):
    from sklearn.datasets import load_svmlight_file

    table("svmlight", "Seconds", "scikit-learn", "Ratio", "Peak MiB")
    for name in ("mnist", "news20"):
        packed, plain = product.data / name / "train.svm.gz", product.scratch / "train.svm"
        plain.write_bytes(gzip.decompress(packed.read_bytes()))
        for kind, path in (("plain", plain), ("gzip", packed)):
            result = product.run("reader_bench", path)
            ours = float(re.search(r"([\d.]+) s,", result.output)[1])
            peer = min(timeit.repeat(lambda p=path: load_svmlight_file(p), number=1, repeat=5))
            cells = f"{ours:.4f}", f"{peer:.3f}", f"{peer / ours:.1f}", f"{result.peak_mib:.0f}"
            row(f"{name}, {kind}", *cells)
            what = f"Reading svmlight against scikit-learn: {name}, {kind}"
            product.note_speed(what, f"{peer / ours:.1f}x", result.peak_mib)


def service(product, _options):
    shares = {"Durable gRPC as a share of core/ alone": r"rows/s: (\d+%)"}
    show(product, "service_bench", "DATA/ train", shares)
    latencies = {
        "Query p99, in empty calls": r"empty call ([\d.]+),",
        "Query p99 under training, against idle": r"idle ([\d.]+) \(",
    }
    show(product, "service_bench", "DATA/ query", latencies)
