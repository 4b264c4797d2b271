"""The posterior of a hierarchical regression, for any likelihood.

`approximation` finds a normal stand-in for each unit's likelihood, which makes the whole a linear
mixed model (`mixed_model`). That model only shapes the proposals of the Markov `chains`, so the
draws are from the exact posterior. `sampling` runs them until `convergence` is reached.
"""
