"""Facts that search proposes to itself. Each is a guess from the claim's shape, and must be proved."""
