"""The `bnn-jax` command: from users' files to a model, embeddings, matches and a report."""
