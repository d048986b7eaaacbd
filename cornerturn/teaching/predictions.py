"""Predict before you run."""

from typing import Any


def predict(guess: Any, actual: Any) -> None:
    """Say whether a prediction is right, without giving the answer away. `None` is no guess yet."""
    if guess is None:
        print("Replace None with your prediction, and run the cell again.")
    elif guess == actual:
        print(f"Right: {guess}.")
    else:
        print(f"Not {guess}. Try again, or open the answer below.")
