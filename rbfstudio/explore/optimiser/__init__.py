"""The search for the best settings.

`problem.py` reads the question, and `program.py` turns it into a scaled loss and constraints. `box.py` proposes
settings, `global_search.py` evolves many, and `local_search.py` improves one. `search.py` runs them, with
`trade_off.py` for two objectives, and returns what `best_settings.py` describes.
"""
