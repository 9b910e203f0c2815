"""The reasons for a prediction, as Shapley shares of the input columns."""
