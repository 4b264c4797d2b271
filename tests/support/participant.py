"""Someone who takes an exported experiment, and knows only what the screen shows."""

import re

READ = """() => {
  const cards = [...document.querySelectorAll(".problem:not([data-seen]) .option")];
  const button = document.querySelector(".message:not([data-seen]) ~ form button");
  if (!cards.length) return button && "message";
  document.querySelector(".problem").dataset.seen = 1;
  return cards.map((card) => {
    const box = card.getBoundingClientRect();
    const rows = [...card.querySelectorAll(".row")]
      .map((row) => row.innerText.replace(/\\s+/g, " ").trim());
    return { x: box.x + box.width / 2, y: box.y + box.height / 2, rows };
  }).sort((a, b) => a.y - b.y || a.x - b.x);
}"""


def next_problem(page):
    """Its options from left to right, after any instructions and breaks. None at the end."""
    while (seen := page.wait_for_function(READ, polling=2).json_value()) == "message":
        if not page.get_by_role("button", name="Continue").count():
            return None
        page.evaluate("document.querySelector('.message').dataset.seen = 1")
        page.get_by_role("button", name="Continue").click()
    return seen


def number(text):
    return float(re.sub(r"[^\d.-]", "", text.replace("\N{MINUS SIGN}", "-")))


def gamble(card):
    parts = (row.replace("for sure", "with 100%").split(" with ") for row in card["rows"])
    return [(number(amount), number(chance) / 100) for amount, chance in parts]


def take(page, choose, trials=10_000):
    """`choose` gives a place. It answers by mouse and by both sorts of key, in turn."""
    history = []
    while len(history) < trials and (cards := next_problem(page)):
        place = choose(cards)
        if len(history) % 3 == 0:
            page.mouse.click(cards[place]["x"], cards[place]["y"])
        else:
            two = [["f", "j"], ["ArrowLeft", "ArrowRight"]][len(history) % 3 - 1]
            page.keyboard.press(two[place] if len(cards) == 2 else str(place + 1))
        history.append((cards, place))
    return history


def take_and_download(page, choose, folder):
    with page.expect_download(timeout=120_000) as waiting:
        history = take(page, choose)
    waiting.value.save_as(folder / waiting.value.suggested_filename)
    return history
