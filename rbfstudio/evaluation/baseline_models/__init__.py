"""The scikit-learn models that the network is compared with. scikit-learn is slow to load, so each imports it late."""
