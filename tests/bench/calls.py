"""Times every call through the C++ client, the command line and Python, at growing sizes.

Each interface takes a server of its own through the same list of jobs, so that each job meets the
same model. The libraries' times are those of the call, with its input in memory. The command line's
are those of the whole process, with its input and output in files.
"""

import shutil
from dataclasses import dataclass

import planted_input
from product import row, table
from server import Server

# The subcommand of each job. In a job's name, the first word is a call of client_bench.cc and
# python_bench.py, and any second one the form of the rows. A name in lower case has no such call.
JOBS = {
    "CreateModel": "create m --edges IN/edges.csv --vocab IN/vocab.txt",
    "CreateSbn": "create m --vocab IN/vocab.txt --likelihood softmax --layers 64",
    "Train": "train m ROWS --stream",
    "Infer": "infer m ROWS --method variational --top 5 --json",
    "InferAll": "infer m ROWS --method variational --csv",
    "Evaluate": "evaluate m ROWS --json",
    "EvaluateBriefly": "evaluate m ROWS --effort 1 --json",
    "Sample": "sample m --rows COUNT --json",
    "Tokenize": "tokenize ROWS",
    "ComputeStatistics": "statistics m ROWS --to IN/statistics",
    "ApplyStatistics": "apply m IN/statistics",
    "Update": "update m",
    "GetOffsets": "offsets m",
    "GetModel": "show m",
    "ListModels": "list",
    "UpdateModel": "set m --label topic0=first",
    "EditGraph": "edit m --edges IN/edit.csv",
    "DescribeCauses": "topics m",
    "FindNeighbours": "neighbours m qaaaa",
    "ExportGraph": "export m --to IN/graph",
    "ExportModel": "download m --to IN/model.bnet",
    "ImportModel": "upload m IN/model.bnet --replace",
    "CreateCheckpoint": "checkpoint m",
    "ListCheckpoints": "checkpoints m",
    "PinModel": "pin m",
    "RollBackModel": "rollback m --version VERSION",
    "DeleteModel": "delete m",
    "report": "report m ROWS --to IN/report.html",
    "open-file": "infer IN/model.bnet --text qaaaa --method variational",
    "train-new-file": "train IN/new.bnet ROWS --epochs 1",
}
FORMATS = {"ids": "svmlight", "tokens": "baskets", "text": "text"}
INTERFACES = {"C++": "client_bench", "Command line": None, "Python": "python_bench"}
# Caches and sorting make a linear job take somewhat more than ten times as long.
SUPERLINEAR = 15
# Below this, a difference in time is noise.
NOISE_SECONDS = 0.005


@dataclass
class Measure:
    seconds: float
    client_mib: float
    server_mib: float


@dataclass
class Series:
    """`sizes` are rows and features: the least there can be, and two that are ten times apart."""

    sizes: list[tuple[int, int]]
    jobs: str
    # Short jobs are noisy, so a series of them is run again and each keeps its best time.
    repeats: int = 1

    def __call__(self, product, _options):
        jobs = [job.strip() for job in self.jobs.split(",")]
        runs = [
            best([measure_size(product, jobs, *size) for _ in range(self.repeats)])
            for size in self.sizes
        ]
        least, _, most = (f"{rows:,} x {features:,}" for rows, features in self.sizes)
        print(f"\nMilliseconds at {least} / at {most} (rows x features), and then peak MiB.")
        table("Call", *INTERFACES, "Server MiB", "Growth")
        for job in jobs:
            measures = {name: [run.get((job, name)) for run in runs] for name in INTERFACES}
            taken = [sizes for sizes in measures.values() if sizes[0] is not None]
            worst = max(growth(*sizes) for sizes in taken)
            row(
                job,
                *(cell(*sizes) for sizes in measures.values()),
                f"{max(sizes[-1].server_mib for sizes in taken):.0f}",
                f"{worst:.0f}{' SUPERLINEAR' * (worst > SUPERLINEAR)}" if worst >= 1 else "",
            )


def best(runs):
    return {key: min((run[key] for run in runs), key=lambda m: m.seconds) for key in runs[0]}


def growth(least, tenth, most):
    return (most.seconds - least.seconds) / max(tenth.seconds - least.seconds, NOISE_SECONDS)


def cell(least, _tenth, most):
    if least is None:
        return ""
    times = (f"{1e3 * size.seconds:,.{int(size.seconds < 0.01)}f}" for size in (least, most))
    return " / ".join(times) + (f" ({most.client_mib:.0f})" if most.client_mib else "")


def measure_size(product, jobs, rows, features):
    folder = product.scratch / "input"
    planted_input.write(folder, rows, features)
    measures = {}
    for name, program in INTERFACES.items():
        with Server(product.programs, folder / f"server-{len(measures)}") as server:
            for job in jobs:
                if program is None:
                    taken = on_command_line(product, server, job, folder, rows)
                elif job[0].isupper():
                    result = product.run(program, server.address, folder, job)
                    taken = float(result.output), result.peak_mib
                else:
                    continue
                measures[job, name] = Measure(*taken, server.take_peak_mib())
    shutil.rmtree(folder)
    return measures


def on_command_line(product, server, job, folder, rows):
    """Returns the seconds and the peak memory."""
    if job in ("server-start", "server-recovery"):
        server.kill()
        server.start()
        return server.start_seconds, 0
    call, _, form = job.partition(" ")
    remote = ["--server", server.address]
    line = JOBS[call].replace("COUNT", str(rows))
    line = line.replace("ROWS", f"IN/{form} --format {FORMATS.get(form)}")
    if "VERSION" in line:
        checkpoints = product.command("checkpoints m --csv", *remote).output
        line = line.replace("VERSION", checkpoints.splitlines()[-1].split(",")[0])
    where = ["--threads 1"] if call.endswith("-file") else remote
    result = product.command(line.replace("IN/", f"{folder}/"), *where)
    return result.seconds, result.peak_mib


by_rows = Series(
    [(1, 1000), (100_000, 1000), (1_000_000, 1000)],
    """CreateModel, Train ids, Train tokens, Train text, server-recovery, Infer ids, Infer tokens,
    Infer text, InferAll ids, Evaluate ids, ComputeStatistics ids, Sample, Tokenize text,
    train-new-file text""",
)
by_features = Series(
    [(1, 100), (20_000, 20_000), (20_000, 200_000)],
    """server-start, CreateModel, Train ids, server-recovery, Infer ids, Infer text, Evaluate ids,
    Sample, ComputeStatistics ids, ApplyStatistics, Update, GetOffsets, GetModel, ListModels,
    UpdateModel, EditGraph, DescribeCauses, FindNeighbours, ExportGraph, report text,
    CreateCheckpoint, ListCheckpoints, PinModel, RollBackModel, ExportModel, ImportModel,
    DeleteModel, open-file, train-new-file text""",
    repeats=2,
)
of_an_sbn = Series(
    [(1, 2000), (5000, 2000), (50_000, 2000)],
    "CreateSbn, Train ids, server-recovery, InferAll ids, EvaluateBriefly ids, Sample, ExportGraph",
)
