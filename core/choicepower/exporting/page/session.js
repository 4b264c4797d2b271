// One participant's trials and answers. The browser keeps them, so that a reload loses nothing.
"use strict";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const range = (count) => [...Array(count).keys()];
const randomBelow = (count) => Math.floor(Math.random() * count);

function shuffled(items) {
  return items
    .map((x) => [Math.random(), x])
    .sort((x, y) => x[0] - y[0])
    .map((x) => x[1]);
}

class Session {
  constructor(participant, address) {
    this.participant = participant;
    this.key = `choicepower ${study.id} ${participant}`;
    try {
      this.state = JSON.parse(localStorage.getItem(this.key));
    } catch {
      // The browser forbids storage. `store` deals with that.
    }
    this.state ??= {
      id: `s${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`,
      prolific: [address.STUDY_ID ?? "", address.SESSION_ID ?? ""],
      answers: [],
      task: study.task && Task.begin(),
    };
    this.task = study.task && new Task(this.state);
    this.state.plan ??= this.task?.plan() ?? Session.plan();
  }

  // Each trial's problem, block and sides. A problem of null is chosen from the answers before it.
  static plan() {
    const problems = range(study.problems.length);
    const fixed = study.adaptiveTrials ? problems.filter((k) => study.problems[k].catch) : problems;
    const all = [...fixed, ...Array(study.adaptiveTrials).fill(null)];
    const trials = (study.shuffleOrder ? shuffled(all) : all).map((problem, k) => ({
      problem,
      block: study.problems[problem]?.block ?? Math.floor((k * study.blocks) / all.length),
    }));
    const sides = Session.sides(trials.length);
    return trials
      .sort((x, y) => x.block - y.block)
      .map((trial, k) => ({ ...trial, shown: sides[k] }));
  }

  // Each option stands in each place equally often.
  static sides(count) {
    const options = study.problems[0].options.length;
    const [first, order] = [randomBelow(options), shuffled(range(options))];
    const turned = (k) => range(options).map((place) => order[(first + k + place) % options]);
    return shuffled(range(count)).map((k) => (study.shuffleSides ? turned(k) : range(options)));
  }

  get finished() {
    return this.state.answers.length === this.state.plan.length;
  }

  store(changes) {
    Object.assign(this.state, changes);
    try {
      localStorage.setItem(this.key, JSON.stringify(this.state));
    } catch {
      window.onbeforeunload = this.state.saved ? null : (event) => event.preventDefault();
    }
  }

  // The bonus is drawn with the last answer, so that a reload cannot draw it again.
  record(problem, { answer, time = null, device = "" }) {
    this.state.answers.push({ problem, answer, time, device, at: new Date().toISOString() });
    this.store(this.finished && study.bonus ? { bonus: this.drawBonus() } : {});
  }

  // Time that ran out does not spare anyone a loss: the computer then chooses.
  drawBonus() {
    const { answers } = this.state;
    const real = range(answers.length).filter((k) => !study.problems[answers[k].problem].catch);
    const trial = real[randomBelow(real.length)];
    if (this.task) return this.task.bonus(trial);
    const { options, style } = study.problems[answers[trial].problem];
    const option = answers[trial].answer ?? randomBelow(options.length);
    const rows = options[option];
    const chosen = inWords(rows) || settings.optionNames[option];
    let left = Math.random();
    const drawn =
      style === "lottery" && (rows.find((row) => (left -= row.chance) < 0) ?? rows.at(-1));
    return { trial, chosen, result: drawn ? drawn.amount : chosen };
  }

  get fileName() {
    return `${this.participant.replace(/[^\w-]/g, "_").slice(0, 60)}_${this.state.id}.csv`;
  }

  // The options keep the letters that they have in the set, wherever they stood on the screen.
  toCsv() {
    const { id, prolific, plan, answers, bonus } = this.state;
    const lines = answers.flatMap(({ problem, answer, time, device, at }, k) =>
      study.problems[problem].cells.map((cells) => [
        asText(this.participant),
        id,
        k + 1,
        ...cells,
        ...(study.numbersBlocks ? [plan[k].block + 1] : []),
        answer === null ? "" : study.numeric ? asNumber(answer) : LETTERS[answer],
        ...(this.task?.cells(k) ?? []),
        plan[k].shown.map((option) => LETTERS[option]).join(""),
        time ?? "",
        device,
        at,
        bonus?.trial === k ? asText(bonus.result) : "",
        ...prolific.map(asText),
        study.format,
      ]),
    );
    const quoted = (cell) => (/[",;\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    return [study.header, ...lines]
      .map((line) => `${line.map((x) => quoted(String(x))).join(",")}\n`)
      .join("");
  }
}

// As in every table that choicepower writes: a spreadsheet must not run it, or take it for a total.
function asText(text) {
  return text.replace(/^(?='*\s*([=+\-@]|(grand )?(totals?|sum|mean|average)[\s:]*$))/i, "'");
}

// 1.125 could be read as a thousand, and 1.1250 cannot.
function asNumber(number) {
  return String(number).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0");
}
