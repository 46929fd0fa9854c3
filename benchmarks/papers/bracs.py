"""The Grad-CAM paper's Tables 2 and 3, which need BRACS in PELLUCID_BRACS, and want a GPU."""

from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.papers.cnn_zoo import TABLE_2, accuracy
from benchmarks.studies import downloaded

_TABLE_3 = {"mobilenet": 72.7, "vgg16": 72.3, "vgg19": 71.5}


def run() -> Iterator[Figure]:
    cases = downloaded("PELLUCID_BRACS")
    for table, training, published in (("Table 2", "full", TABLE_2), ("Table 3", "last_block", _TABLE_3)):
        for backbone in published:
            for split in ("image", "patient"):
                given = {"preset": "paper", "backbone": backbone, "training": training, "split": split}
                yield accuracy(f"{table}, {backbone}, by {split}", cases, given, published[backbone])
