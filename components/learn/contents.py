"""Which lesson is open. The address holds it, so that each lesson has its own link."""

import streamlit as st

from components.learn.exercise_view import guesses
from components.shell.browser import declare
from components.shell.synced import synced
from components.widgets import notices
from tokenloupe.core.wording import quoted
from tokenloupe.learning.course import Course

_arrive = declare(__file__)


def open_lesson(course: Course) -> str:
    """The lesson in the link, or else the one that this visitor last read."""
    wanted = st.query_params.get("lesson")
    name = course.find(wanted or st.session_state.get("learn_lesson", "")) or next(iter(course.lessons))
    if wanted and not course.find(wanted):
        notices.note(f"There is no lesson named {quoted(wanted)}.", "Here is the first one.", key="no_lesson")
    st.session_state["learn_lesson"] = name
    _arrive(key="lesson_top", data={"lesson": name})
    return name


def contents(course: Course, name: str) -> None:
    numbers = {one: number for number, one in enumerate(course.lessons, 1)}
    st.sidebar.radio(
        "Lessons",
        list(course.lessons),
        format_func=lambda one: f"{numbers[one]}\\. {course.lessons[one].title}",
        **synced("lesson", name, go_to),
    )
    keys = [exercise_key(one, n) for one, lesson in course.lessons.items() for n in range(len(lesson.exercises))]
    solved = sum(guesses()[key][1] for key in keys if key in guesses())
    st.sidebar.caption(f"{solved} of {len(keys)} exercises right in this visit")


def turn_page(course: Course, name: str) -> None:
    names = list(course.lessons)
    place = names.index(name)
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button("Previous lesson", disabled=place == 0, on_click=go_to, args=(names[place - 1],))
        if following := names[place + 1 : place + 2]:
            title = course.lessons[following[0]].title
            st.button(f"Next: {title}", type="primary", on_click=go_to, args=(following[0],))
        else:
            st.markdown("That was the last lesson.", width="content")


def go_to(name: str) -> None:
    st.query_params["lesson"] = name


def exercise_key(lesson: str, number: int) -> str:
    return f"exercise_{lesson}_{number}"
