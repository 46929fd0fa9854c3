"""Splits, metrics, intervals, calibration, conformal sets and novelty: arrays in, arrays out.

Labels are class indices. `groups` are integers, equal for the cases of one patient.
"""
