"""20 epochs on a frozen trunk with augmentation, from files and an empty cache, beside the plain loop.

This is a small sample. `accuracy cnn_frozen` compares both speed and accuracy on the whole set.
"""

from collections.abc import Iterator

from benchmarks.accuracy.cnn_frozen import race
from benchmarks.harness import Figure
from benchmarks.plain_networks import ebhi_files


def run() -> Iterator[Figure]:
    files, cases = ebhi_files(step=27)
    yield race(files, cases, 224).speed
