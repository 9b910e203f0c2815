"""The Data dock: the columns and the editable table."""
