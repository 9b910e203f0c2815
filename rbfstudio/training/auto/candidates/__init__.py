"""The kinds of model that `portfolio` trains. Each becomes a `Candidate`, which offers units to the final network."""
