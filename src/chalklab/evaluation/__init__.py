"""The one engine: problem → guards → folds → fit → metrics → verdict.

A pipeline's run, a sweep's point and a comparison all go this way. Beside the engine stand the
lectures' own tools: resampling, tests of fit, and bias and variance.
"""
