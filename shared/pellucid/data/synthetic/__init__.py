"""Generated cases for the demo and the tests. They show no real person and prove nothing about real data."""

from pellucid.data.synthetic.breast import lesions
from pellucid.data.synthetic.colon import tissue

__all__ = ["lesions", "tissue"]
