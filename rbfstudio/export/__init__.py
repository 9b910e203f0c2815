"""Exporting a model as NumPy code, C code, a workbook, an ONNX graph or an HTML report.

`symbolic` describes the model's forward pass once, and each format translates that into its own language.
`formats.py` has the table of formats, and says how to add one.
"""
