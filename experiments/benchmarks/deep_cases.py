"""Deep CCA beside cca-zoo's, with the same encoders: the time to a held-out total correlation."""

from experiments.benchmarks.case import Case, Side

_Settings = tuple[int, float]  # batch size and learning rate


def _reach(objective: str, target: int, epochs: int, ours: _Settings, zoo: _Settings) -> Case:
    """Each side's settings are the quickest of those tried on validation rows."""

    def side(name: str, module: str, settings: _Settings, **own: object) -> Side:
        arguments = {"target": target, "batch_size": settings[0], "learning_rate": settings[1]}
        return Side(name, f"{module}:reach_correlation", arguments | own)

    method = objective.replace("_", "").upper()
    return Case(
        f"deep_{objective}_to_{target}",
        side("bnn_jax", "deep_ours", ours, objective=objective, epochs=epochs),
        (side(f"cca-zoo {method}", "deep_zoo", zoo, method=method),),
        repeats=0,
        data=("mnist",),
    )


# 46 is just above the best published held-out figure.
CASES = [
    _reach("dcca", 46, 3, (512, 0.02), (512, 0.01)),
    _reach("dcca", 47, 5, (512, 0.02), (512, 0.003)),
    _reach("dcca_ey", 46, 3, (256, 0.01), (256, 0.003)),
]
