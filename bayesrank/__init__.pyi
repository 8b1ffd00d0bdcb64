from . import simulate as simulate
from .data.rankings import Rankings as Rankings
from .errors import BayesRankError as BayesRankError
from .errors import BayesRankWarning as BayesRankWarning
