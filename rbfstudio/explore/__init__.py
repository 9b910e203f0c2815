"""Questions put to a model: what each input does, the best settings, and which runs to make next."""
