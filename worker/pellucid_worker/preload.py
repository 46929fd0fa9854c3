"""Imported once by a lasting worker, so that no job waits for a library or a compiled kernel to load."""

import gc
from importlib import import_module

import numpy as np

from pellucid.fca import Lattice
from pellucid.fca.decision_fitting import fit_decider
from pellucid.methods import method_names

for _module in ("torch", "timm", "pellucid.vision.tiles", "pellucid.store.files", "pellucid_worker.handlers"):
    import_module(_module)
for _name in method_names():
    import_module(f"pellucid.methods.{_name}.method")
fit_decider(Lattice.from_context(np.eye(2, dtype=bool)), [0, 1], 2, [0, 1])
gc.freeze()  # or each forked job would go through all of this in its first collection, and so copy it
