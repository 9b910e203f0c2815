"""The reader of CSV and other delimited or aligned text."""
