"""What the launcher tells the app. It travels in the environment, so `streamlit run app.py` can be given it too."""

import json
import os
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class ServerOptions:
    checkpoints: tuple[str, ...] = ()
    """Hub names, and the only paths that the page may open. The first is the default."""
    restricted: bool = False
    """Whether visitors are held to `checkpoints`."""

    @classmethod
    def from_environment(cls) -> Self:
        checkpoints = tuple(json.loads(os.environ.get("TOKENLOUPE_CHECKPOINTS", "[]")))
        return cls(checkpoints, restricted=bool(checkpoints) and os.environ.get("TOKENLOUPE_RESTRICT") == "1")

    def to_environment(self) -> dict[str, str]:
        return {
            "TOKENLOUPE_CHECKPOINTS": json.dumps(self.checkpoints),
            "TOKENLOUPE_RESTRICT": str(int(self.restricted)),
        }
