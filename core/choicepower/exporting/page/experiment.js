// The timeline: the id, instructions, practice, the problems, the bonus, and saving.
"use strict";

async function main() {
  if (!window.initJsPsych) return; // The page then goes on saying that it has not loaded.
  if (study.save === "jatos") await new Promise((resolve) => jatos.onLoad(resolve));
  const address = {
    ...Object.fromEntries(new URLSearchParams(location.search)),
    ...window.jatos?.urlQueryParameters,
  };
  // A placeholder that Prolific did not fill in would give everyone the same id.
  const given = settings.participantFrom
    .map((name) => address[name]?.trim())
    .find((x) => x && !x.includes("{{"));
  const participant = given ?? window.jatos?.workerId?.toString();
  const { text } = settings;
  const jsPsych = initJsPsych({
    show_progress_bar: true,
    auto_update_progress_bar: false,
    message_progress_bar: element("span", "", text.progress).innerHTML,
    on_trial_start: () => showProgress(),
  });
  const chooser = study.adaptiveTrials ? new AdaptiveChooser(predictions) : null;
  const message = (content, more) => ({ type: MessagePlugin, content, ...more });
  const when = (condition, ...timeline) => ({ timeline, conditional_function: condition });
  const repeated = (condition, ...timeline) =>
    when(condition, { timeline, loop_function: condition });
  const gap = { post_trial_gap: settings.pauseBetweenTrialsMs };
  let session, trial, pressed;
  let [page, practised] = [0, 0];

  const begin = (id) => {
    session = new Session(id, address);
    for (const { problem, answer } of session.state.answers) chooser?.record(problem, answer);
  };
  if (participant) begin(participant);
  const askForId = message(() => ({ paragraphs: [text.askForId], input: true }), {
    on_finish: ({ typed }) => {
      // With the id in the address, a reload finds the session again.
      history.replaceState(
        null,
        "",
        `?${new URLSearchParams({ ...address, [settings.participantFrom.at(1) ?? settings.participantFrom[0]]: typed })}`,
      );
      begin(typed);
    },
  });

  const instructions = repeated(
    () => page < settings.instructions.length,
    message(
      () => ({
        paragraphs: settings.instructions[page],
        buttons: page ? ["back", "next"] : ["next"],
      }),
      {
        on_finish: ({ button }) => (page += button === "back" ? -1 : 1),
      },
    ),
  );

  const examples = shuffled(study.problems.filter((x) => !x.catch));
  const practice = when(
    () => settings.practiceTrials > 0 && !study.task,
    message(() => ({ paragraphs: [text.beforePractice] }), gap),
    repeated(() => practised < settings.practiceTrials, {
      type: ProblemPlugin,
      content: () => ({
        problem: examples[practised++ % examples.length],
        shown: Session.sides(1)[0],
        tag: text.practice,
      }),
      ...gap,
    }),
    message(() => ({ paragraphs: [text.afterPractice] }), gap),
  );

  const done = () => session.state.answers.length;
  const block = (k) => session.state.plan[k].block;
  const showProgress = () => {
    jsPsych.progressBar.progress = session ? done() / session.state.plan.length : 0;
  };
  const problems = repeated(
    () => !session.finished,
    when(
      () => done() > 0 && block(done()) !== block(done() - 1),
      message(
        () => ({
          paragraphs: [
            filled(text.betweenBlocks, block(done() - 1) + 1, study.blocks),
            ...(study.task ? [text.newOptions] : []),
          ],
        }),
        gap,
      ),
    ),
    {
      type: ProblemPlugin,
      content: () => {
        const planned = session.state.plan[done()];
        trial = planned.problem ?? chooser.next();
        return {
          problem: session.task?.problem(trial) ?? study.problems[trial],
          shown: planned.shown,
        };
      },
      on_finish: (result) => {
        session.record(trial, result);
        chooser?.record(trial, result.answer);
        saveSoFar(session);
      },
      ...(study.task ? {} : gap),
    },
    // The choice is stored by now, so a reload cannot take it back.
    when(() => study.task && session.state.answers[trial].answer !== null, {
      type: ProblemPlugin,
      content: () => ({
        problem: session.task.problem(trial, true),
        shown: session.state.plan[trial].shown,
        feedback: session.state.answers[trial].answer,
      }),
      ...gap,
    }),
  );

  const aboutTheBonus = () => {
    const { bonus, answers } = session.state;
    if (!bonus) return [];
    const chosen = answers[bonus.trial].answer === null ? text.bonusMissed : text.bonusChosen;
    const result = bonus.result === bonus.chosen ? [] : [filled(text.bonusResult, bonus.result)];
    return [filled(text.bonusTrial, bonus.trial + 1), filled(chosen, bonus.chosen), ...result];
  };
  const lastScreen = () => {
    const { saved, downloaded } = session.state;
    const canLeave = (saved || downloaded) && (settings.completionUrl || study.save === "jatos");
    const outcome = !saved
      ? text.notSaved
      : study.save === "download"
        ? text.downloaded
        : text.saved;
    const buttons = !saved ? ["download", "retry"] : study.save === "download" ? ["download"] : [];
    return {
      paragraphs: [outcome, ...aboutTheBonus()],
      buttons: [...buttons, ...(canLeave ? ["finish"] : [])],
    };
  };
  const ending = repeated(
    () => pressed !== "finish",
    when(
      () => pressed !== "download",
      message(() => ({ paragraphs: [text.saving], buttons: [], until: save(session) })),
    ),
    message(lastScreen, {
      on_finish: ({ button }) => {
        pressed = button;
        if (button === "finish") leave();
        if (button !== "download") return;
        download(session);
        session.store({ downloaded: true });
      },
    }),
  );

  document.title = settings.title;
  document.getElementById("loading").remove();
  await jsPsych.run([
    when(() => !session, askForId),
    when(() => !done(), instructions, practice),
    when(
      () => done() && !session.finished,
      message(() => ({ paragraphs: [text.resumed] }), gap),
    ),
    problems,
    ending,
  ]);
}

main();
