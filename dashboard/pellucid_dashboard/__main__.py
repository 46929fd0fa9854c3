"""`python -m pellucid_dashboard HOST PORT`, which `pellucid up` starts."""

import sys

from pellucid import lifeline

if __name__ == "__main__":
    lifeline.stop_with_parent()

    from pellucid_dashboard.web.server import serve

    serve(sys.argv[1], int(sys.argv[2]))
