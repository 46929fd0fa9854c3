"""Imported once by a lasting worker, so that no job waits for a library to load."""

from importlib import import_module

from pellucid.methods import method_names

for _module in ("torch", "timm", "pellucid_worker.handlers"):
    import_module(_module)
for _name in method_names():
    import_module(f"pellucid.methods.{_name}.method")
