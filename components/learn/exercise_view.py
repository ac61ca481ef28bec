"""Predict, then reveal."""

import streamlit as st

from components.widgets.token_view import token_view
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.learning.exercise import choices, judge
from tokenloupe.learning.figures import Figures, as_markdown
from tokenloupe.learning.lesson import Exercise


def exercise_view(exercise: Exercise, figures: Figures, *, key: str) -> None:
    try:
        options = choices(exercise, figures)
    except TokenloupeError as error:
        with st.container(border=True):
            st.markdown(figures.fill(exercise.question))
            st.text(f"This exercise cannot be checked here. {error}")
        return
    with st.form(f"{key}_form"):
        st.markdown(figures.fill(exercise.question))
        guess: int | str | None
        if options is None:
            guess = st.number_input("Your prediction", value=None, step=1, width=180, key=f"{key}_guess")
        else:
            guess = st.radio("Your prediction", options, index=None, format_func=_label, key=f"{key}_guess")
        if st.form_submit_button("Check", type="primary", key=f"{key}_check"):
            if guess is None:
                st.caption("Make a prediction first. A wrong one is fine: it gets an explanation.")
            else:
                guesses()[key] = guess, judge(exercise, figures, guess).is_right
        if key in guesses():
            _reveal(exercise, figures, guesses()[key][0], key)


def guesses() -> dict[str, tuple[int | str, bool]]:
    """This visitor's latest guess at each exercise, and whether it was right."""
    made: dict[str, tuple[int | str, bool]] = st.session_state.setdefault("learn_guesses", {})
    return made


def _label(option: str) -> str:
    # A decoder's leading space would set the right answer apart.
    return as_markdown(option.strip())


def _reveal(exercise: Exercise, figures: Figures, guess: int | str, key: str) -> None:
    verdict = judge(exercise, figures, guess)
    if verdict.is_right:
        st.success(verdict.explanation, icon=":material/check_circle:")
    else:
        st.warning(verdict.explanation, icon=":material/lightbulb:")
    figure = figures.lesson.figures[exercise.answer]
    if figure.text and not figure.reader:
        token_view(figures.encode(figure), key=f"{key}_reveal", budget=False)
