"""What the lattice method and the semantic method both show of a fitted lattice. See `sections`."""
