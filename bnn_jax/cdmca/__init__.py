"""Cross-domain matching correlation analysis (Shimodaira, 2016), with locality.

`solver.solve` is the traceable solver. `fitting.fit` is what the estimators call: it streams,
chooses settings and runs on the host. Both end in `decomposition.components`.
"""
