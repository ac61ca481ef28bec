"""Set two tokenizers, or two results, side by side. The causes of a difference come from `explaining/difference`."""
