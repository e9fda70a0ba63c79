"""`python -m bnn_jax` is the `bnn-jax` command."""

from bnn_jax.cli.main import main

if __name__ == "__main__":
    main()
