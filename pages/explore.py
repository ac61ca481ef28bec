"""What does the model receive for this text or pair, and why?"""

from components.explore.bench import bench
from components.explore.sidebar import sidebar
from components.explore.toolbar import toolbar
from components.widgets import picker

tokenizer = picker.picker()
if tokenizer:
    sidebar(tokenizer)
toolbar()
bench(tokenizer)
