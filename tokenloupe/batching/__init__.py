"""Several rows at once: as padded tensors, and as masked-LM examples."""
