"""Whether a Gaussian is near enough to the posterior."""

from dataclasses import dataclass

from bayesrank.errors import Option
from bayesrank.results.diagnosis import Diagnosis


@dataclass(frozen=True)
class Accuracy:
    converged: bool

    def diagnosis(self) -> Diagnosis:
        if self.converged:
            return Diagnosis("The Gaussian approximation converged.")
        problem = "The search for the Gaussian did not converge. Use " + Option(method="nuts") + "."
        return Diagnosis("The posterior is approximated by a Gaussian.", (problem,))
