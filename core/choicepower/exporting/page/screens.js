// Two jsPsych plugins: a message with buttons, and a problem. They never write HTML, only text.
"use strict";

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function filled(text, ...values) {
  return text.replaceAll("{}", () => values.shift() ?? "");
}

function labelOf(row) {
  return filled(
    Object.hasOwn(settings.wording, row.label) ? settings.wording[row.label] : row.label,
    row.value,
  );
}

function inWords(rows) {
  return rows.map((row) => `${row.amount} ${labelOf(row)}`.trim()).join(", ");
}

function pluginInfo(name, ...parameters) {
  const any = { type: window.jsPsychModule?.ParameterType.FUNCTION };
  return {
    name,
    version: "1.0.0",
    data: {},
    parameters: Object.fromEntries(parameters.map((x) => [x, any])),
  };
}

// `content` gives {paragraphs, buttons, input}. The result has the name of the pressed button.
class MessagePlugin {
  static info = pluginInfo("message", "content");

  trial(display, trial, loaded) {
    const { paragraphs, buttons = ["next"], input, until } = trial.content();
    const field = Object.assign(element("input", ""), {
      required: true,
      pattern: ".*\\S.*",
      ariaLabel: paragraphs[0],
    });
    const actions = buttons.map((value) =>
      Object.assign(element("button", "", settings.text[value]), { value }),
    );
    const form = element("form", "actions", ...(input ? [field] : []), ...actions);
    display.replaceChildren(
      element("div", "message", ...paragraphs.map((x) => element("p", "", x))),
      form,
    );
    (input ? field : actions.at(-1))?.focus({ preventScroll: true });
    loaded();
    return (
      until ??
      new Promise((resolve) => {
        form.onsubmit = (event) => {
          event.preventDefault();
          resolve({ button: event.submitter?.value, typed: field.value.trim() });
        };
      })
    );
  }
}

// `content` gives {problem, shown, tag}, where `shown` lists the options from left to right.
// The result's `answer` is an option, whichever side it was on, or a number; null if time ran out.
// With `feedback`, which is the chosen option, the problem is only shown for a moment.
class ProblemPlugin {
  static info = pluginInfo("problem", "content");

  constructor(jsPsych) {
    this.jsPsych = jsPsych;
  }

  async trial(display, trial, loaded) {
    const { problem, shown, tag, feedback } = trial.content();
    const cards = shown.map((option, place) => this.card(problem, option, place));
    const field = Object.assign(element("input", ""), {
      type: "number",
      step: "any",
      required: true,
      ariaLabel: settings.question,
    });
    const form = element("form", "actions", field, element("button", "", settings.text.next));
    const screen = element(
      "div",
      `problem ${problem.style}`,
      element("p", "tag", tag ?? ""),
      element("h1", "", settings.question),
      element("div", "context", ...problem.context.map((row) => this.row(row))),
      element("div", "options", ...cards),
      ...(study.numeric ? [form] : []),
    );
    display.replaceChildren(screen);
    loaded();
    if (feedback !== undefined) {
      screen.classList.add("feedback");
      for (const card of cards) card.disabled = true;
      cards[shown.indexOf(feedback)].classList.add("chosen");
      return pause(settings.feedbackMs);
    }
    if (problem.style === "sequence") await this.playSamples(screen, cards);
    if (study.numeric) field.focus();

    const start = performance.now();
    const listening = new AbortController();
    const result = await new Promise((resolve) => {
      const answered = (answer, device) =>
        resolve({ answer, device, time: Math.round(performance.now() - start) });
      if (settings.timeLimitSeconds) {
        this.jsPsych.pluginAPI.setTimeout(
          () => resolve({ answer: null }),
          1000 * settings.timeLimitSeconds,
        );
      }
      form.onsubmit = (event) => {
        event.preventDefault();
        answered(field.valueAsNumber, "keyboard");
      };
      if (study.numeric) return;
      cards.forEach((card, place) => {
        card.onclick = (event) =>
          answered(shown[place], event.detail ? event.pointerType || "mouse" : "keyboard");
      });
      addEventListener(
        "keydown",
        (event) => {
          const arrows = shown.length === 2 ? ["ArrowLeft", "ArrowRight"] : [];
          const keys = settings.keys.map((key) => key.toLowerCase());
          const place = Math.max(keys.indexOf(event.key.toLowerCase()), arrows.indexOf(event.key));
          // A key that is held down must not answer one problem after another.
          const meant = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
          if (meant && place in shown) answered(shown[place], "keyboard");
        },
        { signal: listening.signal },
      );
    });
    listening.abort();
    if (result.answer === null) {
      display.replaceChildren(element("p", "", settings.text.tooSlow));
      await pause(1000);
    }
    return result;
  }

  card(problem, option, place) {
    const rows = problem.options[option].map((row) => this.row(row));
    const name = rows.length ? [] : [element("span", "amount", settings.optionNames[option])];
    const key =
      study.numeric || !settings.keys[place]
        ? []
        : [element("span", "key", filled(settings.text.key, settings.keys[place].toUpperCase()))];
    const card = element(
      study.numeric ? "div" : "button",
      "option",
      element("span", "rows", ...name, ...rows),
      ...key,
    );
    card.hidden = study.numeric && !rows.length;
    return card;
  }

  row(row) {
    const made = element(
      "span",
      "row",
      element("span", "amount", row.amount),
      element("span", "label", labelOf(row)),
    );
    made.dataset.value = row.value;
    if (row.chance !== null) {
      const [known, unknown] = [element("span", ""), element("span", "unknown")];
      known.style.width = `${100 * row.chance}%`;
      unknown.style.width = `${100 * row.ambiguity}%`;
      made.append(element("span", "bar", known, unknown));
    }
    return made;
  }

  async playSamples(screen, cards) {
    const rows = [...screen.querySelectorAll(".option .row")].sort(
      (x, y) => x.dataset.value - y.dataset.value,
    );
    for (const row of rows) row.hidden = true;
    for (const card of cards) card.disabled = true;
    for (const row of rows) {
      row.hidden = false;
      await pause(settings.eachSampleMs);
      row.hidden = true;
      await pause(settings.eachSampleMs / 4);
    }
    for (const card of cards) card.disabled = false;
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
