"""One module for each subject of a finding. Each ends in `RULES`, which declares its codes."""
