"""Pieces that several pages share. One that runs in the browser keeps its .js and .css beside its Python."""
