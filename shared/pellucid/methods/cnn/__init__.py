"""Convolutional networks and transformers, explained by Grad-CAM (Lombardi et al. 2025)."""
