"""Teach me, in order."""

import streamlit as st

from components.learn.contents import contents, exercise_key, open_lesson, turn_page
from components.learn.exercise_view import exercise_view
from components.learn.exhibits import exhibit_view
from components.learn.onward import onward_view
from components.learn.stand import Stand
from components.widgets import notices, picker
from tokenloupe.learning.course import read_course
from tokenloupe.learning.figures import Figures

READING_WIDTH = 860

course = read_course()
name = open_lesson(course)
lesson = course.lessons[name]
figures = Figures(lesson, picker.get)

with st.container(width=READING_WIDTH, key=f"lesson_body_{name}"):
    st.header(f"{list(course.lessons).index(name) + 1}\\. {lesson.title}", anchor=False)
    if problems := figures.problems():
        headline = "Some figures and exercises in this lesson are not available."
        # The rest of each message says to pick another checkpoint, which a learner cannot do here.
        causes = "".join(problem.partition(". ")[0].rstrip(".") + ". " for problem in problems[:3])
        advice = "You can still read on and try the exhibits. Tell whoever runs this server."
        notices.show([notices.Notice(headline, causes + advice)], key="lesson_problems")
    stands = []
    for number, section in enumerate(lesson.sections):
        st.markdown(figures.fill(section.text))
        if exhibit := section.exhibit:
            stands.append(Stand(exhibit, exhibit.checkpoint or lesson.checkpoint, f"exhibit_{name}_{number}"))
            exhibit_view(stands[-1], figures.fill(exhibit.invitation))
    if lesson.exercises:
        st.subheader("Predict", anchor=False)
    for number, exercise in enumerate(lesson.exercises):
        exercise_view(exercise, figures, key=exercise_key(name, number))
    if lesson.python:
        st.subheader("In Python", anchor=False)
        st.code(lesson.python, wrap_lines=True)
    st.subheader("Go further", anchor=False)
    onward_view(figures, stands)
    st.divider()
    turn_page(course, name)

contents(course, name)
with st.sidebar:
    left_out = [notices.Notice("A lesson is missing.", problem) for problem in course.problems]
    notices.show(left_out, key="course_problems")
