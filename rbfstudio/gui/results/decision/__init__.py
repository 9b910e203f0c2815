"""The Decision section of the Results page: the costs of mistakes, and the threshold between two classes."""
