"""Choquet selection and classification, on feature tables and on lesion descriptors."""
