// Chances in a pair: the likelihood's own table, averaged over a Gaussian lead.

// Points of a standard normal, each with its weight.
const NORMAL = (() => {
  const points = Array.from({ length: 81 }, (_, n) => (n - 40) / 8);
  const total = points.reduce((sum, z) => sum + Math.exp((-z * z) / 2), 0);
  return points.map((z) => [z, Math.exp((-z * z) / 2) / total]);
})();
const HERMITE = [[-Math.sqrt(3), 1 / 6], [0, 2 / 3], [Math.sqrt(3), 1 / 6]];

function interpolated(read, length, share) {
  const at = Math.min(Math.max(share, 0), 1) * (length - 1);
  const below = Math.floor(at);
  return at === below ? read(below) : read(below) + (at - below) * (read(below + 1) - read(below));
}

// The chance of a win, where both sides' noise has this scale.
function winChance({ wins, reach, logScales: [low, high] }, lead, scale) {
  const along = (Math.asinh(lead / scale) / reach + 1) / 2;
  const inRow = (row) => interpolated((n) => wins[row][n], wins[row].length, along);
  return interpolated(inRow, wins.length, high > low ? (Math.log(scale) - low) / (high - low) : 0);
}

// Cases of the two items' noise. The part of the lead that moves with it is taken out of the rest.
function* noiseCases({ mean, sd, slope }, a, b) {
  const nodes = (item) => (sd[item] ? HERMITE : [[0, 1]]);
  const variance = (item, z) => Math.exp((2 * (mean[item] + z * sd[item])) / 1000);
  for (const [x, p] of nodes(a)) {
    for (const [y, q] of nodes(b)) {
      yield {
        weight: p * q,
        scale: Math.sqrt((variance(a, x) + variance(b, y)) / 2),
        shift: (x * slope[a] - y * slope[b]) / 1000,
        explained: (slope[a] ** 2 + slope[b] ** 2) / 1e6,
      };
    }
  }
}

// With no camp chosen, a referee is of each camp as often as its share says.
function chances(scores, a, b, view, weights) {
  const { link } = scores;
  const camps = view.camp || !scores.camps.length ? [[view.camp, 1]] : scores.camps.map((camp) => [camp, camp.share]);
  const personal = 2 * (view.context ?? scores.overall).personal;
  let [win, loss] = [0, 0];
  for (const [camp, share] of camps) {
    const { mean, variance } = scores.lead(a, b, { ...view, camp }, weights);
    for (const { weight, scale, shift, explained } of noiseCases(link.noise, a, b)) {
      for (const sharpness of link.sharpness) {
        const sd = Math.sqrt(sharpness ** 2 * Math.max(variance - explained, 0) + personal);
        for (const [z, p] of NORMAL) {
          const lead = sharpness * (mean + shift) + z * sd;
          const part = (share * weight * p) / link.sharpness.length;
          win += part * winChance(link, lead, scale);
          loss += part * winChance(link, -lead, scale);
        }
      }
    }
  }
  return { win, draw: link.hasDraws ? Math.max(1 - win - loss, 0) : 0, loss };
}

// The probability that a Gaussian lead is above zero.
function chanceAhead({ mean, variance }) {
  const bar = mean / Math.sqrt(variance + 1e-12);
  return NORMAL.reduce((sum, [z, p]) => sum + p * Math.min(Math.max(8 * (bar - z) + 0.5, 0), 1), 0);
}
