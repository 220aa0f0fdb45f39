"""From statement text to the kernel's terms. Arrays, sets and definitions get their shapes here."""
