"""The Explore page: what each input does, what matters, the best settings and the next runs."""
