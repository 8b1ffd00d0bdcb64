// The items' scores at a date, in a context and for a camp. The page holds them in thousandths.

class Scores {
  constructor(data) {
    Object.assign(this, data);
    this.unbounded = new Set(data.unbounded);
    for (const date of this.dates) date.row = new Map(date.items.map((item, n) => [item, n]));
  }

  // Null for an item that was not active at the date. Each of the view's parts changes the mean
  // and the variance by as much as it does alone.
  at(item, { date, context, camp }) {
    const row = date?.row.get(item);
    if (date && row === undefined) return null;
    const parts = [[date, row], [context, item], [camp, item]].filter(([part]) => part);
    const added = (name, power) => {
      const read = (part, n) => ((part[name] ?? part.sd)[n] / 1000) ** power;
      const overall = read(this.overall, item);
      return parts.reduce((total, [part, n]) => total + read(part, n) - overall, overall);
    };
    const root = (name) => Math.sqrt(Math.max(added(name, 2), 0));
    const contests = date ? date.contests[row] : this.contests[item];
    return { mean: added("mean", 1), sd: root("sd"), spread: root("spread"), contests };
  }

  // The mean and variance of one item's lead over another. `weights` has pairs of a coefficient's
  // row and its multiple, for the conditions in which the two differ.
  lead(a, b, view, weights = []) {
    const [one, other] = [this.at(a, view), this.at(b, view)];
    let mean = one.mean - other.mean;
    const parts = new Map([[a, one.spread], [b, -other.spread]]);
    for (const [row, weight] of weights) {
      const n = row - this.names.length;
      mean += (weight * this.coefficients.mean[n]) / 1000;
      parts.set(row, (parts.get(row) ?? 0) + (weight * (this.coefficients.sd?.[n] ?? 0)) / 1000);
    }
    let variance = 0;
    for (const [i, x] of parts) for (const [j, y] of parts) variance += x * y * this.correlation(i, j);
    return { mean, variance: Math.max(variance, 0) };
  }

  correlation(i, j) {
    if (i === j) return 1;
    const [one = [], other = []] = [this.loadings[i], this.loadings[j]];
    return one.reduce((total, loading, k) => total + loading * other[k], 0) / 1e6;
  }

  // The first few of the leaderboard's largest league, by choice with enough contests.
  leaders(count) {
    const items = [...this.names.keys()].filter((n) => !this.unbounded.has(n));
    const fitness = (n) => 2 * (this.league[n] !== this.league[0]) + !(this.ranked[n] && this.contests[n] >= this.enough);
    return items.sort((a, b) => fitness(a) - fitness(b)).slice(0, count);
  }
}
