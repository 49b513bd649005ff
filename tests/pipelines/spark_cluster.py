"""A standalone Spark cluster on loopback: a master and two workers of one core each."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

from server_process import eventually, free_port

# Short-lived JVMs on a small machine spend most of their time in the optimising compiler.
JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class SparkCluster:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: list[subprocess.Popen[bytes]] = []
        self._workers_started = 0
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)

    def __enter__(self) -> SparkCluster:
        try:
            port = free_port()
            self._url = f"spark://127.0.0.1:{port}"
            log = self._start("master", "master.Master", "--port", str(port))
            eventually(lambda: "ALIVE" in log.read_text(), "the master")
            self.start_worker()
            self.start_worker()
            self.session = self._connect()
            self.await_executors(2)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if (session := SparkSession.getActiveSession()) is not None:
            session.stop()
        while self._processes:
            self.kill_newest_worker()

    def start_worker(self) -> None:
        self._workers_started += 1
        name = f"worker-{self._workers_started}"
        work = ["--work-dir", str(self._folder / name)]
        self._start(name, "worker.Worker", "--cores", "1", "--memory", "1g", *work, self._url)

    def kill_newest_worker(self) -> None:
        """Kills its executor too. Their Python workers and local servers follow by themselves."""
        process = self._processes.pop()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def await_executors(self, count: int) -> None:
        tracker = self.session.sparkContext._jsc.sc().statusTracker()
        # The driver is listed too.
        eventually(lambda: len(tracker.getExecutorInfos()) == count + 1, "the executors")

    def _start(self, name: str, main_class: str, *arguments: str) -> Path:
        launcher = Path(pyspark.__file__).parent / "bin/spark-class"
        command = [launcher, f"org.apache.spark.deploy.{main_class}", "--host", "127.0.0.1"]
        environment = {
            **os.environ,
            "SPARK_DAEMON_JAVA_OPTS": f"{JVM_OPTIONS} -Dspark.master.rest.enabled=false",
            "SPARK_LOCAL_DIRS": str(self._folder / f"{name}-scratch"),
        }
        log = self._folder / f"{name}.log"
        with log.open("w") as out:
            self._processes.append(
                subprocess.Popen(
                    [*command, "--webui-port", "0", *arguments],
                    env=environment,
                    stdout=out,
                    stderr=out,
                    start_new_session=True,
                )
            )
        return log

    def _connect(self) -> SparkSession:
        settings = {
            "spark.master": self._url,
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": JVM_OPTIONS,
            "spark.executor.extraJavaOptions": JVM_OPTIONS,
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.warehouse.dir": str(self._folder / "warehouse"),
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
        }
        return SparkSession.builder.config(map=settings).getOrCreate()
