"""The open document: its table, recipe and runs, with undo. No Qt."""
