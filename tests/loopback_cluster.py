"""A Spark cluster of two executors, each a process of its own, that listens on loopback alone."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import credo
import pyspark
from pyspark.sql import SparkSession


@contextmanager
def loopback_cluster(settings=None):
    with tempfile.TemporaryDirectory() as home:
        # Workers put their folders under Spark's home, so they get one that will be removed.
        for part in ("bin", "jars", "python"):
            Path(home, part).symlink_to(Path(pyspark.__file__).parent / part)
        environment = {
            "SPARK_HOME": home,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
        }
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": home,
            "spark.sql.warehouse.dir": f"{home}/warehouse",
            "spark.executorEnv.PYTHONPATH": str(Path(credo.__file__).absolute().parent.parent),
            **(settings or {}),
        }
        _stop_java()
        with mock.patch.dict(os.environ, environment):
            session = SparkSession.builder.config(map=settings).getOrCreate()
            try:
                yield session
            finally:
                session.stop()
                _stop_java()


def _stop_java():
    """PySpark would keep the driver's JVM, with one session's settings, for the next."""
    gateway = pyspark.SparkContext._gateway
    if gateway is None:
        return
    pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None
    gateway.shutdown()
    gateway.proc.stdin.close()
    gateway.proc.wait(60)
