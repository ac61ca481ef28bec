"""The course outline, and which lesson and set of practice are open. The address holds both, so each has a link."""

import secrets

import streamlit as st

from components.learn import progress
from components.shell import live
from components.shell.live.browser import declare
from components.shell.state.learn import MAX_SEED, LearnState
from components.widgets import notices
from tokenloupe.core.wording import quoted
from tokenloupe.learning.course import Course
from tokenloupe.learning.exercise import fingerprints
from tokenloupe.learning.markdown import whole_number
from tokenloupe.learning.measurements import Measurements

_mount = declare(__file__)
_FAREWELL = (
    "That was the last lesson. To hand in your work, open **My progress** in the sidebar and download the summary."
)


def open_lesson(course: Course) -> str:
    """The lesson and set in the link, or else those that this visitor last had open."""
    state = LearnState.current()
    if state.chosen_lesson:
        go_to(state.chosen_lesson)
        state.chosen_lesson = None
    wanted, seed = st.query_params.get("lesson"), st.query_params.get("seed")
    state.lesson = course.find(wanted or state.lesson) or next(iter(course.lessons))
    if wanted and not course.find(wanted):
        notices.note(f"There is no lesson named {quoted(wanted)}.", "Here is the first one.", key="no_lesson")
    if seed is not None and (number := whole_number(seed)) is not None and 0 <= number <= MAX_SEED:
        state.seed = number
    elif seed is not None:
        advice = f"A seed is a whole number up to {MAX_SEED:,}. Here is set {state.seed}."
        notices.note(f"There is no set of practice named {quoted(seed)}.", advice, key="no_set")
    elif wanted:
        state.seed = LearnState().seed  # One link must give everyone the same set.
    return state.lesson


def outline(course: Course, measurements: Measurements) -> None:
    """`measurements` are those of the open lesson, whose marks leave out answers to questions that have changed."""
    opened, seed = LearnState.current().lesson, LearnState.current().seed
    asked = {(opened, part): fingerprints(measurements, opened, part) for part in (None, seed)}

    def choose() -> None:
        LearnState.current().chosen_lesson = str(_mount.sent("outline").get("chosen"))

    def draw() -> None:
        known = progress.current().up_to_date(lambda *part: asked.get(part))
        lessons = [
            {
                "name": name,
                "title": lesson.title,
                "exercises": len(lesson.exercises) + lesson.practice_count,
                "outcomes": known.outcomes(name, seed),
            }
            for name, lesson in course.lessons.items()
        ]
        _mount(key="outline", data={"lessons": lessons, "open": opened, "seed": seed}, on_chosen_change=choose)

    _mount.slot("outline")
    live.draw_with(draw, key="outline")


def turn_page(course: Course, name: str) -> None:
    names = list(course.lessons)
    place = names.index(name)
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button("Previous lesson", disabled=place == 0, on_click=go_to, args=(names[place - 1],))
        if following := names[place + 1 : place + 2]:
            title = course.lessons[following[0]].title
            st.button(f"Next: {title}", type="primary", on_click=go_to, args=(following[0],))
        else:
            st.markdown(_FAREWELL, width=480)


def go_to(name: str) -> None:
    """The seed goes along, so that a class's link holds for every lesson."""
    seed = LearnState.current().seed
    st.query_params.from_dict({"lesson": name} if seed == LearnState().seed else {"lesson": name, "seed": str(seed)})


def draw_new_set() -> None:
    state = LearnState.current()
    state.seed = 2 + secrets.randbelow(MAX_SEED - 1)
    go_to(state.lesson)
