"""Plotly figures and the blocks that pages and reports are made of."""
