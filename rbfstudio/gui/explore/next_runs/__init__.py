"""The Next runs tab: plan an experiment, fill in its results, and choose the runs to make next."""
