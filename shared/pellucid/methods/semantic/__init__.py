"""Diagnosis in BI-RADS words: annotators name what they see, and the words decide."""
