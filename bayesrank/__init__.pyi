from . import simulate as simulate
from . import studies as studies
from .data.rankings import Rankings as Rankings
from .data.reading import read as read
from .errors import BayesRankError as BayesRankError
from .errors import BayesRankWarning as BayesRankWarning
