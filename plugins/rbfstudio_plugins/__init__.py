"""The built-in plugins. They use only public names, and load as any other package's would."""
