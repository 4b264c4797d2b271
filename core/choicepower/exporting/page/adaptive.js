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
    this.values = values.map((text) => new Float32Array(decoded(text).buffer));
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
      const mean = dot(posterior, Float64Array.from(own));
      return Float64Array.from(own, (x) => x - mean);
    });
    const weighted = centred.map((own) => own.map((x, point) => x * posterior[point]));
    const variances = weighted.map((own, j) => dot(own, centred[j]));
    const chances = new Float64Array(points);
    let [best, most] = [null, -1];
    for (const problem of this.open) {
      // For each answer: its probability, then its covariance with each parameter.
      const sums = [];
      for (let answer = 0; answer < this.layers; answer++) {
        const codes = this.layer(problem, answer);
        for (let point = 0; point < points; point++) chances[point] = levels[codes[point]];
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

function dot(x, y) {
  let sum = 0;
  for (let k = 0; k < x.length; k++) sum += x[k] * y[k];
  return sum;
}
