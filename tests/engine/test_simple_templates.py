"""Only a template that is sure to finish may run outside a worker."""

import pytest

from tests.support import SMOLLM, loaded
from tokenloupe.encoding.chat.simple_templates import is_simple


def test_the_courses_template_is_simple():
    assert is_simple(loaded(SMOLLM).chat_template)


@pytest.mark.parametrize(
    "source",
    [
        "{% for i in range(9) %}{% endfor %}",
        "{% for a in messages %}{% for b in messages %}{% endfor %}{% endfor %}",
        "{% for letter in messages[0].content %}{{ messages }}{% endfor %}",
        "{% for a in messages recursive %}{{ loop(messages) }}{% endfor %}",
        "{% macro m() %}{{ m() }}{% endmacro %}",
        "{% set a = messages + messages %}",
        "{{ 'a' * 999 }}",
        "{{ 9 ** 9 }}",
        "{{ '%999s' % 'a' }}",
        "{{ 'a' | center(999) }}",
        "{{ 'a'.ljust(999) }}",
        "{% generation %}a{% endgeneration %}",
        "{{ " + "(" * 900 + "1" + ")" * 900 + " }}",
        "a" * 2_001,
    ],
    ids=lambda source: source[:40],
)
def test_whatever_could_repeat_or_grow_is_not(source):
    assert not is_simple(source)
