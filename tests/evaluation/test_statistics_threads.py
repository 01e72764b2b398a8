"""The statistical models give the same bits on any number of threads."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from chalklab.evaluation.diagnostics import diagnose
from chalklab.evaluation.resampling import bootstrap, jackknife
from chalklab.evaluation.significance import f_test
from chalklab.models import KernelSmoother, LeastSquaresSmoother, LinearModel
from chalklab.models.linear_refits import fit_many


def fitted(model, X, y):
    model.fit(X, y)
    return model.params_, model.stderr_, model.rss_, model.r_squared_, model.predict(X)


WORK = {
    "fit": lambda X, y: fitted(LinearModel(), X, y),
    "ridge": lambda X, y: fitted(LinearModel(l2=1.0), X, y),
    "covariance": lambda X, y: LinearModel().fit(X, y).covariance_,
    "F": lambda X, y: f_test(LinearModel(0), LinearModel(), X, y).statistic,
    "diagnostics": lambda X, y: vars(diagnose(LinearModel().fit(X, y), X, y)),
    "jackknife": lambda X, y: jackknife(LinearModel(), X, y).replicates,
    "bootstrap": lambda X, y: bootstrap(LinearModel(), X[:, :20], y, resamples=20).replicates,
    "stack": lambda X, y: fit_many(LinearModel(), np.split(X, 2), np.split(y, 2)),
    "hat": lambda X, y: LeastSquaresSmoother().fit(X, y).weights(X[:9]),
    "kernel": lambda X, y: KernelSmoother().fit(X[:600], y[:600]).predict(X[:99]),
}


@pytest.mark.parametrize("shape", [(60_000, 1), (9_000, 20), (700, 150)], ids=str)
@pytest.mark.parametrize("work", WORK)
def test_same_bits(work, shape, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    results = []
    for threads in (1, 2):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            results.append(WORK[work](X, y))
    np.testing.assert_equal(*results)
