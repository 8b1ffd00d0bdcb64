"""Open a saved fit."""

from bayesrank.files import PathLike
from bayesrank.results.fit import Fit
from bayesrank.storage import netcdf as storage


def load(path: PathLike) -> Fit:
    """Read a fit that `Fit.save` wrote. It gives the same tables and predictions.

    No code in the file is run. A file that is damaged, is no fit, or is from a newer release
    raises `bayesrank.errors.StorageError`.

    Examples
    --------
    >>> import tempfile
    >>> import bayesrank as br
    >>> data, truth = br.simulate.racing(seed=1)
    >>> fit = br.ConditionalPairwise("x1").fit(data, method="mle")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(f"{folder}/fit.nc")
    ...     br.load(f"{folder}/fit.nc").effects().equals(fit.effects())
    True
    """
    return storage.read(path)
