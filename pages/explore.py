"""What does the model receive for this text or pair, and why?"""

from components.explore.bench import bench
from components.explore.sidebar import sidebar
from components.explore.toolbar import toolbar
from components.shell import frame, links
from components.widgets import picker

frame.enter()
tokenizer = picker.picker()
if tokenizer:
    sidebar(tokenizer)
links.show_problems()
toolbar()
bench(tokenizer)
