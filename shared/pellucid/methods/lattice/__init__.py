"""Diagnosis by a concept lattice of attributes found in images, in table columns, or in both."""
