"""What a model keeps of the distribution of its inputs: summaries of many rows, and never a row."""
