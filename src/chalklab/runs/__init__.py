"""The loader that MLflow's stored models name, which is why it has a package of its own."""
