"""All that a page's scripts are given."""

from typing import Any

from bayesrank.report.digest import Digest
from bayesrank.report.explorer.rankings import rankings
from bayesrank.report.explorer.scores import scores


def page_data(digest: Digest) -> dict[str, Any]:
    data = {} if digest.strengths is None else {"scores": scores(digest)}
    for referees in (digest.referees, digest.trusted_referees):
        if referees is not None:
            data["rankings"] = rankings(digest, referees)
    return data
