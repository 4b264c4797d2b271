// Chooses each problem from a table of predictions. It knows nothing of the model behind them.
//
// The table has a byte for each problem, each answer but the last, and each of many possible people
// (points). `levels` turns a byte into the probability of that answer. `values` holds each point's
// parameters, and `weights` how much each parameter counts.
"use strict";

class AdaptiveChooser {
  constructor({ codes, levels, values, weights, answers, floor, cuts }) {
    const decoded = (text) => Uint8Array.from(atob(text), (x) => x.charCodeAt(0));
    Object.assign(this, {
      levels: Float64Array.from(levels),
      weights,
      layers: answers - 1,
      floor,
      cuts,
    });
    this.codes = Uint8Array.fromBase64?.(codes) ?? decoded(codes);
    this.values = values.map((text) => new Float64Array(new Float32Array(decoded(text).buffer)));
    this.points = this.values[0].length;
    this.posterior = new Float64Array(this.points).fill(1 / this.points);
    this.open = new Set(Array(this.codes.length / this.points / this.layers).keys());
  }

  layer(problem, answer) {
    const start = (problem * this.layers + answer) * this.points;
    return this.codes.subarray(start, start + this.points);
  }

  // Bayes' rule. A number counts as the interval that it lies in, and null only uses the problem up.
  record(problem, given) {
    if (!this.open.delete(problem) || given === null) return;
    const answer = this.cuts ? this.cuts[problem].filter((cut) => cut < given).length : given;
    const layers = Array.from({ length: this.layers }, (_, k) => this.layer(problem, k));
    const chance = (point) =>
      answer < this.layers
        ? this.levels[layers[answer][point]]
        : layers.reduce((rest, x) => rest - this.levels[x[point]], 1);
    const posterior = this.posterior.map(
      (weight, point) => weight * Math.max(chance(point), this.floor),
    );
    const total = posterior.reduce((x, y) => x + y);
    this.posterior = posterior.map((weight) => weight / total);
  }

  // The problem whose answer is expected to shrink the parameters' weighted deviations most.
  next() {
    const { posterior, points, levels } = this;
    const centred = this.values.map((own) => {
      const mean = dot(posterior, own);
      return own.map((x) => x - mean);
    });
    const weighted = centred.map((own) => own.map((x, point) => x * posterior[point]));
    const variances = weighted.map((own, j) => dot(own, centred[j]));
    const chances = new Float64Array(points);
    let [best, most] = [null, -1];
    for (const problem of this.open) {
      // For each answer: its probability, then its covariance with each parameter.
      const sums = [];
      for (let answer = 0; answer < this.layers; answer++) {
        lookUp(levels, this.layer(problem, answer), chances);
        sums.push([posterior, ...weighted].map((own) => dot(own, chances)));
      }
      sums.push(sums[0].map((_, j) => sums.reduce((rest, own) => rest - own[j], j ? 0 : 1)));
      const gain = variances.reduce((total, variance, j) => {
        const removed = sums.reduce(
          (sum, own) => sum + own[j + 1] ** 2 / Math.max(own[0], 1e-4),
          0,
        );
        return (
          total +
          this.weights[j] * (Math.sqrt(variance) - Math.sqrt(Math.max(variance - removed, 0)))
        );
      }, 0);
      if (gain > most) [best, most] = [problem, gain];
    }
    return best;
  }
}

// Four sums side by side take half the time of one.
function dot(x, y) {
  let a = 0,
    b = 0,
    c = 0,
    d = 0,
    k = 0;
  for (; k + 3 < x.length; k += 4) {
    a += x[k] * y[k];
    b += x[k + 1] * y[k + 1];
    c += x[k + 2] * y[k + 2];
    d += x[k + 3] * y[k + 3];
  }
  for (; k < x.length; k++) a += x[k] * y[k];
  return a + b + c + d;
}

function lookUp(levels, codes, chances) {
  for (let k = 0; k < codes.length; k++) chances[k] = levels[codes[k]];
}
