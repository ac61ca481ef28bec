"""What all visitors share, each part within a bound: loaded tokenizers, room on the disk, and the audits' worker."""
