import json
from pathlib import Path

import numpy as np


def test_the_network_finds_a_curve_that_cca_misses_and_keeps_it_in_the_model(cli):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (1000, 2))
    np.save("x.npy", x)
    np.save("y.npy", x**2 + 0.05 * rng.normal(size=x.shape))
    views = "--view=x.npy --view=y.npy"
    assert cli.fit(views=views)["held_out"]["correlations"][0] < 0.2
    cli.run(f"fit {views} --method=bridge --epochs=8 --n_components=2 --out=net")
    figures = json.loads(Path("net/metrics.json").read_text())
    assert figures["held_out"]["correlations"][0] > 0.8 and figures["held_out"]["folds"] == 1
    u, v = (cli.table(f"embed --model=net --view={n}.npy").component_1 for n in "xy")
    np.testing.assert_allclose(u.corr(v), figures["correlations"][0], rtol=1e-4)
    best = cli.table(f"match --model=net {views} --k=1").candidate.astype(int)
    assert np.abs(x[best] ** 2 - x**2).mean() < 0.15  # 0.33 at random
