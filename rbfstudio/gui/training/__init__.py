"""The Training dock: the recipe as a form."""
