"""A secret file that no visitor may make the server read."""

import os

SECRET = "canary-secret-line"


class Canary:
    """It reads as a vocabulary, a data set or a template. Its access time shows a reading by any process."""

    def __init__(self, path, content=f"[UNK]\n[CLS]\n[SEP]\n{SECRET}\n"):
        self.path = path
        path.write_text(content)
        self._rewind()
        path.read_bytes()
        self._is_timed = self.was_read()  # Some file systems keep no access times. Then only the secret can tell.
        self._rewind()

    def __str__(self):
        return str(self.path)

    def was_read(self):
        return self.path.stat().st_atime > 1

    def check(self, *shown):
        """Fail if the file was opened, or if its secret is in anything that a visitor got."""
        assert not (self._is_timed and self.was_read())
        assert not [one for one in shown if SECRET in str(one)]

    def _rewind(self):
        os.utime(self.path, (1, self.path.stat().st_mtime))
