"""Task functions that worker processes can import."""

import os
import time

import numpy as np

from daskbio.core.execution import operation
from daskbio.core.files import input_path
from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks, reduce_tasks


def noisy_sum(item, weights, pause=0.0):
    time.sleep(pause)
    return float(generator(0, item).normal(size=len(weights)) @ weights)


def nested(item):
    return os.getpid(), collect_tasks(process_id, range(3))


def process_id(item):
    return os.getpid()


def read_file(item, file):
    return file.path().read_text(), str(file.path())


def block_sum(block):
    return block.sum()


@operation
def total(weights, *, count=8, source=None, pause=0.0, **run):
    scale = 1 if source is None else float(input_path(source).read_text())
    return reduce_tasks(
        noisy_sum, range(count), weights * scale, pause, combine=np.add, initial=0.0, step="sum"
    )


def slow_process_id(item, data):
    time.sleep(0.02)
    return os.getpid()
