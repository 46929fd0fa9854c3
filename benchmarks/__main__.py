"""`python -m benchmarks GROUP [NAME...]` prints each figure beside its target."""

import argparse
import importlib
import pkgutil

from benchmarks.harness import MissingDataError

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("group", choices=["speed", "accuracy", "load", "papers"])
    parser.add_argument("names", nargs="*", help="modules of the group; all by default")
    arguments = parser.parse_args()
    group = importlib.import_module(f"benchmarks.{arguments.group}")
    for name in arguments.names or [module.name for module in pkgutil.iter_modules(group.__path__)]:
        print(f"\n# {arguments.group} {name}", flush=True)
        try:
            for figure in importlib.import_module(f"{group.__name__}.{name}").run():
                print(figure, flush=True)
        except MissingDataError as error:
            print(f"skipped: {error}")
