"""Predict before you run."""

from html import escape
from typing import Any

from cornerturn.plots.display import KEEP_KEYS, Html, card

# Brackets, quotation marks, spaces and case make no difference, and nor does 4 against 4.0.
_JUDGE = r"""
event.preventDefault();
const plain = (text) => text.toLowerCase().split(/[\s,()[\]"']+/).filter(Boolean)
  .map((word) => (Number.isNaN(Number(word)) ? word : Number(word))).join();
const guess = this.querySelector('input').value;
const isRight = plain(guess) === plain(this.dataset.answer);
this.querySelector('output').textContent = !plain(guess) ? '' :
  isRight ? '✓ Right.' : '✗ Not that. Try again, or open the answer below.';
"""
_CONTROL = "font:inherit;color:inherit;background:#fff;border:1px solid #8b929b;border-radius:6px;"


def predict(guess: Any, actual: Any) -> Html | None:
    """Say whether a prediction is right, without giving the answer away.

    With `None` for the guess, it asks for one in the page.
    """
    if guess is None:
        return card(
            f'<form class="ct-prediction" data-answer="{escape(str(actual))}" '
            f'onsubmit="{escape(_JUDGE)}" onkeydown="{escape(KEEP_KEYS)}" '
            'style="display:flex;flex-wrap:wrap;gap:8px;align-items:center">'
            '<label style="margin:0">Your prediction: <input size="10" autocomplete="off" '
            f'style="{_CONTROL}padding:3px 6px"></label>'
            f'<button style="{_CONTROL}padding:3px 12px">Check</button><output></output></form>'
        )
    wrong = f"Not {guess}. Try again, or open the answer below."
    print(f"Right: {guess}." if guess == actual else wrong)
    return None
