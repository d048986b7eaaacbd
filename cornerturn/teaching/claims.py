"""The checks that hold a chapter's text to its traces."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from cornerturn.measurements.results import STRICT


@contextmanager
def as_the_text_says() -> Iterator[None]:
    """Around a chapter's assertions. If a reader's edit breaks one, say so and go on.

    With `CORNERTURN_STRICT=1`, as when the book is built, it is an error.
    """
    try:
        yield
    except Exception:  # an edited kernel may lack the very access that a claim looks up
        if os.environ.get(STRICT):
            raise
        print("The text describes the book's own kernel. Yours gives another result here.")
