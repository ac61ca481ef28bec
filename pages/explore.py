"""What does the model receive for this text or pair, and why?"""

from components import checkpoints, frame, links
from components.explore.bench import bench
from components.explore.sidebar import sidebar
from components.explore.toolbar import toolbar

frame.enter()
tokenizer = checkpoints.picker()
if tokenizer:
    sidebar(tokenizer)
links.show_problems()
toolbar()
bench(tokenizer)
