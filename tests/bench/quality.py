"""Scores on test rows. Options are the defaults, apart from those shown."""

import json

from product import row, table

MNIST = "DATA/mnist/train.svm.gz --features 784 --kind sbn", "DATA/mnist/test.svm.gz"
OCR = "DATA/ocr/train.svm.gz --features 128 --kind sbn", "DATA/ocr/test.svm.gz"
NEWS20_COUNTS = (
    "DATA/news20/train.svm.gz --vocab DATA/news20/vocab.txt",
    "DATA/news20/test-observed.svm.gz --heldout DATA/news20/test-heldout.svm.gz",
)


def words(name):
    return f"DATA/{name}/train.svm.gz --vocab DATA/{name}/vocab.txt", f"DATA/{name}/test.svm.gz"


def matrix(name):
    return f"DATA/{name}/train.data.gz --kind sbn", f"DATA/{name}/test.data.gz"


def peer_graph(name):
    return f"--edges DATA/{name}/peer-edges.csv"


def measure(product, tasks, threads=1):
    """Each task is a name, its training and test arguments, and further options for each."""
    table("Data", "Options", "Estimator", "Score", "Coherence", "Seconds", "Rows/s", "Peak MiB")
    for name, (train, test), options, *scoring in tasks:
        trained = product.train(train, options, threads=threads)
        result = product.evaluate(trained.model, test, *scoring)
        held_out = result["estimator"] == "held_out"
        score = f"perplexity {result['perplexity']:.0f}" if held_out else None
        row(
            name,
            f"`{options}`" if options else "",
            result["estimator"],
            score or f"{result['log_likelihood']:.2f}",
            f"{result.get('coherence', float('nan')):.3f}",
            f"{trained.seconds:.2f}",
            f"{trained.rows_per_second:,.0f}",
            f"{trained.peak_mib:.0f}",
        )


def through_a_server(product, _options):
    tasks = [
        ("tiny20", words("tiny20"), peer_graph("tiny20")),
        ("news20", words("news20"), peer_graph("news20") + " --epochs 10"),
        ("MNIST", MNIST, "--layers 200 --seconds 5", "--effort 200"),
        ("news20", NEWS20_COUNTS, "--likelihood softmax --layers 128 --seconds 5"),
    ]
    with product.served():
        measure(product, tasks)


def noisy_or(product, _options):
    tasks = [
        ("tiny20", words("tiny20"), peer_graph("tiny20")),
        ("tiny20", words("tiny20"), ""),
        ("news20", words("news20"), peer_graph("news20")),
        ("news20", words("news20"), ""),
    ]
    measure(product, tasks)


def classifier(product, _options):
    """Tells tiny20's four groups apart by default posteriors, with C chosen on training rows."""
    import numpy as np
    from sklearn.datasets import load_svmlight_file
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = product.train(words("tiny20")[0]).model

    def read(part):
        path = product.data / f"tiny20/{part}.svm.gz"
        lines = product.command("infer", model, path, "--json").output.splitlines()
        posteriors = [sorted(json.loads(line)["posteriors"].items()) for line in lines]
        chances = np.array([[chance for _, chance in causes] for causes in posteriors])
        return chances.clip(1e-6, 1 - 1e-6), load_svmlight_file(path)[1]

    (train, train_groups), (test, test_groups) = read("train"), read("test")
    table("Logistic regression on", "Test accuracy")
    for name, scale in (("Probabilities", np.asarray), ("Log-odds", lambda p: np.log(p / (1 - p)))):
        search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [0.1, 1, 10]}, cv=3)
        fitted = make_pipeline(StandardScaler(), search).fit(scale(train), train_groups)
        row(name, f"{fitted.score(scale(test), test_groups):.1%}")


def sbn(product, _options):
    tasks = [
        ("MNIST", MNIST, "--layers 200 --epochs 10"),
        ("OCR", OCR, "--layers 200 --epochs 20", "--effort 300"),
        ("OCR", OCR, "--layers 200,100,50 --epochs 40", "--effort 300"),
        ("plants", matrix("plants"), "--epochs 80"),
        *((name, matrix(name), "") for name in ("book", "cwebkb")),
        ("news20", NEWS20_COUNTS, "--likelihood softmax --layers 128 --epochs 60"),
        ("news20", NEWS20_COUNTS, "--likelihood negative-binomial --layers 128 --epochs 15"),
        ("news20", NEWS20_COUNTS, "--likelihood softmax --layers 512,128,32 --epochs 30"),
    ]
    measure(product, tasks)


def ten_minutes(product, _options):
    task = "MNIST", MNIST, "--layers 300,200,150,100,30 --seconds 600", "--effort 300"
    measure(product, [task], threads=2)


def paper_methods(product, _options):
    exact = "--layers 200 --set sbn.m_step=polya_gamma"
    sparse = f"{exact} --set sbn.prior=laplace"
    tasks = []
    for name, data, effort in (("MNIST", MNIST, "--effort 200"), ("OCR", OCR, "--effort 300")):
        tasks += [
            (name, data, f"{exact} --set sbn.prior=none --epochs 3", effort),
            (name, data, f"{sparse} --epochs 3", effort),
            (name, data, f"{sparse} --set sbn.e_step=recognition --epochs 8", "--estimator elbo"),
        ]
    measure(product, tasks)
