"""The C export: `writer.py` lays out the file, `statements.py` prints one row's steps, and `batch.py` many rows'."""
