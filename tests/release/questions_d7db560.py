"""What programs written against release d7db560 can ask, beyond what the earlier releases' questions ask.

answers_d7db560.json holds what that release replied. To add a question, record it with a checkout of that release:

    PYTHONPATH=RELEASE_CHECKOUT python tests/release/questions_d7db560.py
"""

import json
from pathlib import Path

import tokenloupe

if __package__:
    from tests.release.questions import BERT, among_the_files, without_wording
    from tests.release.questions_0_2 import ASKED, BATCH, CHAT, GPT2, SMOLLM, command_answer
else:  # While recording, `tests` is the release's own folder.
    from questions import BERT, among_the_files, without_wording
    from questions_0_2 import ASKED, BATCH, CHAT, GPT2, SMOLLM, command_answer

ANSWERS = Path(__file__).parent / "answers_d7db560.json"

GREETING = "{{ greeting }}{% for message in messages %}{{ message.content }}<|im_end|>{% endfor %}"
PACKED = {"input_ids": [[48, 25, 50256, 383, 50256]], "position_ids": [[0, 1, 2, 0, 1]]}
PACKED["labels"] = [[-100, 25, 50256, -100, 50256]]
ROWS = [{"text": "Thanks!", "label": "short"}, {"text": "Where is the parcel that I ordered?", "label": "long"}]

# Name: the source, the method and its arguments, which are given by name because their names are promised too.
CALLS = {
    "answer": (BERT, "inspect", {"text": "When?", "text_pair": "Owls hunt at night.", "answer": "at night"}),
    "word labels": (BERT, "inspect", {"text": ["Ouagadougou", "sleeps"], "labels": [1, 0]}),
    "zero width": (BERT, "inspect", {"text": "pass\u200bword"}),
    "variable": (SMOLLM, "inspect_chat", {"messages": CHAT, "chat_template": GREETING, "greeting": "Hello"}),
    "continued": (SMOLLM, "inspect_chat", {"messages": CHAT, "continue_final_message": True, "documents": None}),
    "preference": (
        SMOLLM,
        "inspect_completion",
        {"prompt": "The sky is", "completion": " blue.", "rejected": " loud.", "trainer": "trl"},
    ),
    "completion of messages": (SMOLLM, "inspect_completion", {"prompt": [ASKED], "completion": CHAT[1:]}),
    "packed": (GPT2, "inspect_ids", {"ids": PACKED}),
    "classes": (BERT, "inspect_ids", {"ids": {"input_ids": [[101, 7592, 102]], "labels": [1]}}),
    "objective": (BERT, "inspect_ids", {"ids": [101, 103, 102], "labels": [-100, 7592, -100], "objective": "masked"}),
    "span": (
        BERT,
        "inspect_ids",
        {"ids": {"input_ids": [[101, 7592, 102]], "start_positions": [1], "end_positions": [1]}},
    ),
    "log line": (GPT2, "inspect_ids", {"ids": "12:00:01 [rank 0] input_ids: [48, 25, 383]"}),
    "audit of records": (BERT, "audit", {"source": ROWS, "group_by": "label", "max_length": 8}),
    "audit of batches": (GPT2, "audit", {"source": [BATCH, BATCH]}),
}
COMMANDS = [
    f"encode 'The sky is' --completion ' blue.' --rejected ' loud.' --trainer trl -c {SMOLLM} --strict",
    f"encode --chat chat.json --chat-template template.jinja -c {SMOLLM} --strict --ignore eos-not-trained",
    f"""decode '{json.dumps(BATCH)}' --objective causal -c {GPT2} --strict""",
    f"""decode '{json.dumps(BATCH)}' -c {GPT2} --strict --ignore eos-not-trained""",
    f"check google-bert/bert-base-cased --against {BERT} --ignore ids-changed",
    f"audit completions.jsonl --trainer trl -c {SMOLLM} --max-length 64 --strict",
    f"audit chats.jsonl -c {SMOLLM} --max-length 36 --strict",
]


def result_of(name):
    source, method, arguments = CALLS[name]
    return getattr(tokenloupe.load(source), method)(**arguments)


def passes_the_gate(result):
    try:
        result.raise_for_errors(ignore=())
    except tokenloupe.TokenloupeError:
        return False
    return True


def answer_to(name):
    result = result_of(name)
    return {"result": result.to_dict(), "passes": passes_the_gate(result)}


def other_answers():
    gpt2 = tokenloupe.load(GPT2)
    comparison = gpt2.inspect(" borrowed a ladder").compare(other=gpt2.inspect("borrowed a ladder")).to_dict()
    return {
        "comparison": comparison | {"summary": "*", "causes": "*"},
        "word": gpt2.inspect("Yes or no").find("Yes"),
        "link": gpt2.inspect("Owls hunt.", max_length=3).link(base="https://class.example.org"),
    }


def record():
    with among_the_files():
        answers = {name: answer_to(name) for name in CALLS} | {"others": other_answers()}
        answers |= {command: command_answer(command) for command in COMMANDS}
    # A summary is prose too.
    for answer in answers.values():
        for result in (answer.get("result", {}), answer.get("printed", {})):
            result.update({"summary": "*"} if "summary" in result else {})
    lines = [f"{json.dumps(question)}: {json.dumps(without_wording(answer))}" for question, answer in answers.items()]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record()
