"""What the Predict page shows for one row: its answer, its reasons, and the rows that are most like it."""
