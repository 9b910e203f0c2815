"""Running independent fits side by side through joblib: in threads, in processes, or on a cluster."""
