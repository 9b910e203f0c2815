"""A model as NumPy, C, a workbook, ONNX or a report. `computation` describes the network once, and each prints it."""
