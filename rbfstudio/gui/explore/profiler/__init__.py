"""The profiler: a curve for each input, with a line to drag."""
