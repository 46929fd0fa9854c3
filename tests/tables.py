"""A small synthetic feature table, for tests whose subject is not a method."""

import numpy as np

from pellucid.spreadsheets import csv_text


def write_table(path, patients=40, seed=0, prefix="c"):
    """Two cases a patient. `size` and `roughness` carry the class; `noise` does not."""
    random = np.random.default_rng(seed)
    rows = []
    for row in range(2 * patients):
        malignant = row // 2 % 2
        size, roughness, noise, tilt = random.normal([2.5 * malignant, 2 * malignant, 0, 0]).round(4)
        label, site = ("benign", "malignant")[malignant], ("north", "south")[row // 4 % 2]
        rows.append([f"{prefix}{row}", f"s{seed}p{row // 2}", label, site, size, roughness, noise, tilt])
    path.write_text(csv_text(["id", "patient", "label", "site", "size", "roughness", "noise", "tilt"], rows))
    return path
