"""The open document: its table, recipe and runs, with undo. Nothing here uses Qt."""
