// A learning task. Its outcomes were drawn in advance, so the page knows nothing of their chances.
"use strict";

class Task {
  // What is random for a participant: the outcomes, the symbols, and where each option stands.
  static begin() {
    const sequences = 1 + Math.max(...study.problems.map((x) => x.sequence));
    return {
      schedule: randomBelow(study.task.schedules.length),
      symbols: shuffled(settings.symbols),
      sides: range(sequences).map(() =>
        (study.shuffleSides ? shuffled : Array.from)(range(study.problems[0].options.length)),
      ),
    };
  }

  constructor(state) {
    this.state = state;
  }

  plan() {
    return study.problems.map(({ block, sequence, available }, problem) => ({
      problem,
      block,
      shown: this.state.task.sides[sequence].filter((option) => available[option]),
    }));
  }

  // An amount, as a pair of its text for the screen and for the file.
  pays(trial, option) {
    const { answers, task } = this.state;
    const own = range(study.problems.length).filter(
      (k) => study.problems[k].sequence === study.problems[trial].sequence,
    );
    const taken = own.filter((k) => k < trial && answers[k].answer === option).length;
    return study.task.amounts[
      study.task.schedules[task.schedule][study.task.decks ? own[taken] : trial][option]
    ];
  }

  // For each option, what the participant was shown that it paid.
  outcomes(trial) {
    const { answer } = this.state.answers[trial];
    const { available, forgone } = study.problems[trial];
    return available.map((offered, option) =>
      answer !== null && (option === answer || (forgone && offered))
        ? this.pays(trial, option)
        : null,
    );
  }

  // Before the choice, or after it with the outcomes.
  problem(trial, answered) {
    const { sequence, options } = study.problems[trial];
    const { symbols } = this.state.task;
    const outcomes = answered ? this.outcomes(trial) : [];
    const row = (amount, label) => ({ amount, label, value: "", chance: null });
    const label = (option) =>
      option === this.state.answers[trial].answer ? settings.text.received : settings.text.forgone;
    return {
      style: "task",
      context: [],
      options: options.map((_, option) => [
        row(symbols[(sequence * options.length + option) % symbols.length], ""),
        outcomes[option] ? row(outcomes[option][0], label(option)) : row("\u00a0", "\u00a0"),
      ]),
    };
  }

  cells(trial) {
    const { answer } = this.state.answers[trial];
    const written = this.outcomes(trial).map((x) => x?.[1] ?? "");
    const others = study.task.forgone
      ? written.map((x, option) => (option === answer ? "" : x))
      : [];
    return [written[answer] ?? "", ...others];
  }

  bonus(trial) {
    const shown = this.state.plan[trial].shown;
    const option = this.state.answers[trial].answer ?? shown[randomBelow(shown.length)];
    return {
      trial,
      chosen: this.problem(trial).options[option][0].amount,
      result: this.pays(trial, option)[0],
    };
  }
}
