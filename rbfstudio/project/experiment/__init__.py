"""A designed experiment as a project: its plan, the entry of its results, and the lesson that plays one out."""
